#include "symbolizer/stacks/code_cache.hpp"

#include "symbolizer/stacks/block.hpp"
#include "userspace/base/text.hpp"

namespace jvmscope::symbolizer {
namespace {

constexpr uint64_t max_heaps = 16;
constexpr int max_routines = 4096;
constexpr uint8_t free_segment = 0xFF;
constexpr int8_t optimising_level = 4;

}  // namespace

Result<CodeCache> CodeCache::create(const Memory& memory, const Libjvm& libjvm, const VmStructs& structs) {
  CodeCache cache(memory);
  TRY(cache.find_heaps(structs));
  TRY(cache.find_layout(structs));
  const Address queue = TRY(memory.follow(TRY(structs.address({"AbstractInterpreter::_code"}))));
  cache.interpreter_ = TRY(memory.follow(queue + TRY(structs.offset({"StubQueue::_stub_buffer"}))));
  cache.interpreter_end_ =
      cache.interpreter_ + TRY(memory.read<uint32_t>(queue + TRY(structs.offset({"StubQueue::_buffer_limit"}))));
  cache.call_stub_return_ = TRY(memory.follow(TRY(structs.address({"StubRoutines::_call_stub_return_address"}))));
  // Without the list, a routine goes by the name of its blob.
  if (const auto list = libjvm.address_of("_ZN12StubCodeDesc5_listE")) cache.read_routines(*list);
  return cache;
}

Result<> CodeCache::find_heaps(const VmStructs& structs) {
  const Address root = TRY(memory_->follow(TRY(structs.address({"CodeCache::_heaps", "CodeCache::_heap"}))));
  std::vector<Address> heaps{root};
  if (structs.has("CodeCache::_heaps")) {
    const uint32_t length = TRY(structs.offset({"GrowableArrayBase::_len", "GenericGrowableArray::_len"}));
    const Address array = TRY(memory_->follow(root + TRY(structs.offset({"GrowableArray<int>::_data"}))));
    heaps = TRY(memory_->read_array<Address>(array, TRY(memory_->read<uint32_t>(root + length)), max_heaps));
  }
  const uint32_t space = TRY(structs.offset({"CodeHeap::_memory"}));
  const uint32_t low = TRY(structs.offset({"VirtualSpace::_low_boundary"}));
  for (const Address address : heaps) {
    CodeHeap& heap = heaps_.emplace_back();
    heap.low = TRY(memory_->follow(address + space + low));
    heap.high = TRY(memory_->follow(address + space + TRY(structs.offset({"VirtualSpace::_high_boundary"}))));
    heap.segment_map = TRY(memory_->follow(address + TRY(structs.offset({"CodeHeap::_segmap"})) + low));
    heap.segment_shift =
        TRY(memory_->read<uint32_t>(address + TRY(structs.offset({"CodeHeap::_log2_segment_size"})))) % 32;
    low_ = std::min(low_, heap.low);
    high_ = std::max(high_, heap.high);
  }
  return {};
}

Result<> CodeCache::find_layout(const VmStructs& structs) {
  const auto place = [&](VmStructs::Aliases names) -> Result<Place> {
    const VmStructs::Field* field = TRY(structs.field(names));
    return Place{field->offset, field->type != "address"};
  };
  const auto if_present = [&](std::string_view name) {
    return structs.has(name) ? std::optional(*structs.offset({name})) : std::nullopt;
  };
  layout_.block_size = TRY(structs.size_of({"HeapBlock"}));
  layout_.used = TRY(structs.offset({"HeapBlock::Header::_used"}));
  layout_.blob_size = TRY(structs.size_of({"CodeBlob"}));
  layout_.name = TRY(structs.offset({"CodeBlob::_name"}));
  layout_.size = TRY(structs.offset({"CodeBlob::_size"}));
  layout_.frame_size = TRY(structs.offset({"CodeBlob::_frame_size"}));
  layout_.frame_complete = TRY(structs.offset({"CodeBlob::_frame_complete_offset"}));
  layout_.code = TRY(place({"CodeBlob::_code_begin", "CodeBlob::_code_offset"}));
  layout_.data = TRY(structs.offset({"CodeBlob::_data_offset"}));

  layout_.nmethod_size = TRY(structs.size_of({"nmethod"}));
  layout_.method = TRY(structs.offset({"nmethod::_method"}));
  layout_.compile_id = TRY(structs.offset({"nmethod::_compile_id"}));
  layout_.level = TRY(structs.offset({"nmethod::_comp_level"}));
  layout_.entry = TRY(place({"nmethod::_verified_entry_point", "nmethod::_verified_entry_offset"}));
  layout_.deopt_handlers[0] =
      TRY(place({"nmethod::_deopt_handler_begin", "nmethod::_deopt_handler_offset", "nmethod::_deoptimize_offset"}));
  layout_.deopt_handlers[1] =
      place({"nmethod::_deopt_mh_handler_begin", "nmethod::_deopt_mh_handler_offset", "nmethod::_deoptimize_mh_offset"})
          .value_or(layout_.deopt_handlers[0]);
  layout_.original_pc = TRY(structs.offset({"nmethod::_orig_pc_offset"}));
  layout_.immutable_data = if_present("nmethod::_immutable_data");
  layout_.mutable_data = if_present("CodeBlob::_mutable_data");
  layout_.pcs = TRY(structs.offset({"nmethod::_scopes_pcs_offset"}));
  layout_.pcs_end =
      TRY(structs.offset({layout_.immutable_data ? "nmethod::_scopes_data_offset" : "nmethod::_dependencies_offset"}));
  layout_.scopes = TRY(place({"nmethod::_scopes_data_begin", "nmethod::_scopes_data_offset"}));
  layout_.metadata =
      TRY(structs.offset({layout_.mutable_data ? "CodeBlob::_relocation_size" : "nmethod::_metadata_offset"}));
  layout_.objects = structs.offset({"nmethod::_oops_offset"}).value_or(layout_.data);
  layout_.header_size = TRY(structs.offset({"CodeBlob::_header_size"}));
  return {};
}

// A StubCodeDesc holds the next one, a group, a name, in JDK 8 an index, and then its bounds.
Result<> CodeCache::read_routines(Address list) {
  Address next = TRY(memory_->read<Address>(list));
  for (int i = 0; next && i < max_routines; ++i) {
    const auto words = TRY(memory_->read<std::array<Address, 6>>(next));
    const size_t bounds = holds(words[3]) && holds(words[4]) && words[4] - words[3] < (1 << 20) ? 3 : 4;
    routines_[words[bounds + 1]] = {words[bounds], words[2]};
    next = words[0];
  }
  return {};
}

std::optional<std::string> CodeCache::routine_name(Address pc) const {
  const auto found = routines_.upper_bound(pc);
  if (found == routines_.end() || pc < found->second.first) return std::nullopt;
  const auto name = memory_->read_string(found->second.second);
  return name ? std::optional(valid_utf8(*name)) : std::nullopt;
}

// Each byte of the segment map says how many segments to go back, and that of a block's first segment is 0.
Result<Address> CodeCache::find_blob(Address pc) const {
  constexpr int max_steps = 1024;
  for (const CodeHeap& heap : heaps_) {
    if (pc < heap.low || pc >= heap.high) continue;
    uint64_t segment = static_cast<uint64_t>(pc - heap.low) >> heap.segment_shift;
    for (int i = 0; i < max_steps; ++i) {
      const uint8_t step = TRY(memory_->read<uint8_t>(heap.segment_map + segment));
      if (step == 0) return heap.low + (segment << heap.segment_shift) + layout_.block_size;
      if (step == free_segment || step > segment) break;
      segment -= step;
    }
  }
  return fail("there is no code at {:#x}", pc.value);
}

Result<Blob> CodeCache::read_blob(Address start) const {
  if (TRY(memory_->read<uint8_t>(start - layout_.block_size + layout_.used)) == 0) return fail("the code was freed");
  const Block header = TRY(Block::read(*memory_, start, layout_.blob_size));
  Blob blob;
  blob.start = start;
  blob.end = start + header.get<uint32_t>(layout_.size);
  blob.code = layout_.code.relative ? start + header.get<uint32_t>(layout_.code.offset)
                                    : header.get<Address>(layout_.code.offset);
  blob.frame_size = std::max(header.get<int32_t>(layout_.frame_size), 0) * word_size;
  blob.name = valid_utf8(TRY(memory_->read_string(header.get<Address>(layout_.name))));
  if (blob.name == "nmethod" || blob.name == "native nmethod") {
    TRY(read_nmethod(blob));
  } else if (blob.name.starts_with("upcall_stub")) {
    // It is the last member of the header, and is not exported before JDK 24.
    blob.upcall_anchor = TRY(memory_->read<uint32_t>(start + header.get<uint16_t>(layout_.header_size) - word_size));
  }
  return blob;
}

Result<> CodeCache::read_nmethod(Blob& blob) const {
  const Block header = TRY(Block::read(*memory_, blob.start, layout_.nmethod_size));
  const auto locate = [&](Place place, Address base) {
    return place.relative ? base + header.get<int32_t>(place.offset) : header.get<Address>(place.offset);
  };
  blob.method = header.get<Address>(layout_.method);
  if (!blob.method) return fail("the method of the code was unloaded");
  blob.compile_id = header.get<int32_t>(layout_.compile_id);
  blob.optimised = header.get<int8_t>(layout_.level) == optimising_level;
  blob.entry = layout_.entry.relative ? blob.code + header.get<uint16_t>(layout_.entry.offset)
                                      : header.get<Address>(layout_.entry.offset);
  blob.frame_complete = blob.code + header.get<int16_t>(layout_.frame_complete);
  blob.deopt_handlers = {locate(layout_.deopt_handlers[0], blob.start), locate(layout_.deopt_handlers[1], blob.start)};
  blob.original_pc_slot = header.get<uint32_t>(layout_.original_pc);

  const Address debug = layout_.immutable_data ? header.get<Address>(*layout_.immutable_data) : blob.start;
  blob.pcs = debug + header.get<uint32_t>(layout_.pcs);
  blob.pcs_end = debug + header.get<uint32_t>(layout_.pcs_end);
  blob.scopes = locate(layout_.scopes, debug);
  blob.objects = blob.start + header.get<uint32_t>(layout_.objects);
  if (layout_.mutable_data) {
    blob.metadata = header.get<Address>(*layout_.mutable_data) + header.get<uint32_t>(layout_.metadata);
  } else if (layout_.immutable_data) {
    blob.metadata = blob.start + header.get<uint32_t>(layout_.data) + header.get<uint16_t>(layout_.metadata);
  } else {
    blob.metadata = blob.start + header.get<uint32_t>(layout_.metadata);
  }
  return {};
}

bool CodeCache::still_holds(const Blob& blob) const {
  // The header of a freed blob can survive inside newer code, which the map of segments gives away.
  if (find_blob(blob.start) != blob.start || find_blob(blob.end - 1) != blob.start) return false;
  const uint32_t skip = layout_.block_size;
  const auto block =
      Block::read(*memory_, blob.start - skip, skip + (blob.method ? layout_.nmethod_size : layout_.blob_size));
  if (!block || block->get<uint8_t>(layout_.used) == 0) return false;
  if (blob.start + block->get<uint32_t>(skip + layout_.size) != blob.end) return false;
  return !blob.method || (block->get<int32_t>(skip + layout_.compile_id) == blob.compile_id &&
                          block->get<Address>(skip + layout_.method) == blob.method);
}

}  // namespace jvmscope::symbolizer
