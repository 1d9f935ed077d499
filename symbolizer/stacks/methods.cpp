#include "symbolizer/stacks/methods.hpp"

#include "symbolizer/stacks/block.hpp"
#include "symbolizer/unsigned5.hpp"
#include "userspace/base/text.hpp"

namespace jvmscope::symbolizer {
namespace {

constexpr uint16_t access_native = 0x100;
constexpr uint16_t has_line_table = 1;
constexpr uint64_t max_table_bytes = 1 << 20;

int32_t unfold_sign(uint32_t value) {
  return static_cast<int32_t>((value >> 1) ^ -(value & 1));
}

/// With the frame that is remembered for each of its bytecodes.
size_t bytes_of(const JavaMethod& method) {
  return method.name.size() + method.file.size() + method.lines.size() * sizeof(LineStart) +
         method.size * sizeof(FrameId);
}

}  // namespace

// A byte holds small steps of both numbers. 0xFF announces two signed steps of any size, and 0 is the end.
std::vector<LineStart> decode_line_table(std::span<const uint8_t> bytes, bool excludes_zero) {
  Unsigned5Reader stream(bytes, excludes_zero);
  std::vector<LineStart> lines;
  uint32_t bci = 0;
  uint32_t line = 0;
  while (const uint8_t steps = stream.next_byte().value_or(0)) {
    bci += steps == 0xFF ? unfold_sign(stream.next().value_or(0)) : steps >> 3;
    line += steps == 0xFF ? unfold_sign(stream.next().value_or(0)) : steps & 7;
    lines.push_back({static_cast<int32_t>(bci), static_cast<int32_t>(line)});
  }
  return lines;
}

Frame JavaMethod::frame(FrameKind kind, int32_t bci) const {
  bci = std::max(bci, 0);
  LineStart best{-1, 0};
  for (const LineStart& start : lines) {
    if (start.bci <= bci && start.bci >= best.bci && best.bci != bci) best = start;
  }
  return {is_native ? FrameKind::native_method : kind, name, file, best.line};
}

Result<Methods> Methods::create(const Memory& memory, const Hotspot& jvm, Reclamation& reclamation,
                                FrameTable& frames) {
  const VmStructs& structs = jvm.structs();
  Methods methods(memory, jvm.classes(), reclamation, frames);
  Layout& layout = methods.layout_;
  layout.const_method = TRY(structs.offset({"Method::_constMethod"}));
  layout.access_flags = TRY(structs.offset({"Method::_access_flags"}));
  layout.header_size = TRY(structs.size_of({"ConstMethod"}));
  layout.words = TRY(structs.offset({"ConstMethod::_constMethod_size"}));
  layout.flags = TRY(structs.offset({"ConstMethod::_flags._flags", "ConstMethod::_flags"}));
  layout.pool = TRY(structs.offset({"ConstMethod::_constants"}));
  layout.code_size = TRY(structs.offset({"ConstMethod::_code_size"}));
  layout.name_index = TRY(structs.offset({"ConstMethod::_name_index"}));
  layout.pool_size = TRY(structs.size_of({"ConstantPool"}));
  layout.holder = TRY(structs.offset({"ConstantPool::_pool_holder"}));
  layout.file_index =
      TRY(structs.offset({"ConstantPool::_source_file_name_index", "InstanceKlass::_source_file_name_index"}));
  layout.file_index_in_class = !structs.has("ConstantPool::_source_file_name_index");
  layout.class_pool = TRY(structs.offset({"InstanceKlass::_constants"}));
  layout.excludes_zero = structs.has("InstanceKlass::_fieldinfo_stream");
  return methods;
}

Result<JavaMethod> Methods::read(Address address) const {
  const Block method = TRY(Block::read(memory_, address, layout_.access_flags + sizeof(uint16_t)));
  const auto constant_part = method.get<Address>(layout_.const_method);
  const Block header = TRY(Block::read(memory_, constant_part, layout_.header_size));
  const auto pool = header.get<Address>(layout_.pool);
  const Address klass = TRY(memory_.follow(pool + layout_.holder));
  // A method that has been redefined keeps a pool of its own, so the way back may lead to another.
  const Address current_pool = TRY(memory_.follow(klass + layout_.class_pool));
  if (current_pool != pool && TRY(memory_.follow(current_pool + layout_.holder)) != klass) {
    return fail("there is no method at {:#x}", address.value);
  }
  const auto symbol = [&](uint16_t index) -> Result<std::string> {
    return valid_utf8(TRY(classes_.symbol(TRY(memory_.follow(pool + layout_.pool_size + index * word_size)))));
  };

  JavaMethod found;
  found.name = source_class_name(TRY(classes_.name(klass))) + '.';
  found.name += TRY(symbol(header.get<uint16_t>(layout_.name_index)));
  const auto file = TRY(memory_.read<uint16_t>((layout_.file_index_in_class ? klass : pool) + layout_.file_index));
  if (file != 0) found.file = TRY(symbol(file));
  found.is_native = (method.get<uint16_t>(layout_.access_flags) & access_native) != 0;
  found.bytecodes = constant_part + layout_.header_size;
  found.size = header.get<uint16_t>(layout_.code_size);
  if ((header.get<uint16_t>(layout_.flags) & has_line_table) != 0) {
    const Address table = found.bytecodes + found.size;
    const Address end = constant_part + header.get<uint32_t>(layout_.words) * word_size;
    const auto bytes = TRY(memory_.read_array<uint8_t>(table, end - table, max_table_bytes));
    found.lines = decode_line_table(bytes, layout_.excludes_zero);
  }
  return found;
}

void Methods::clear() {
  methods_.clear();
  bytes_ = 0;
}

Methods::Entry* Methods::find(Address address, bool guessed, Clock::time_point time) {
  if (time > reclamation_.polled()) reclamation_.poll();
  auto known = methods_.find(address.value);
  if (known != methods_.end()) {
    Entry& entry = known->second;
    if (entry.seen_alive >= reclamation_.methods_kept_since() || time <= entry.tenure.until) return &entry;
  }

  if (bytes_ > max_cache_bytes) return nullptr;
  const auto read_at = Clock::now();
  auto method = read(address);
  if (!method) return nullptr;
  reclamation_.poll();
  if (known == methods_.end() || known->second.method.name != method->name) {
    bytes_ += sizeof(Entry);
    known = methods_.insert_or_assign(address.value, Entry{{}, {reclamation_.methods_kept_since(), {}}, {}, {}}).first;
  }
  Entry& entry = known->second;
  bytes_ += bytes_of(*method) - bytes_of(entry.method);
  entry.method = *std::move(method);
  entry.frames = std::vector<FrameId>();
  entry.tenure.until = read_at;
  if (!guessed) entry.seen_alive = time;
  return &entry;
}

const JavaMethod* Methods::find_live(Address address, Clock::time_point time) {
  const Entry* entry = find(address, false, time);
  return entry != nullptr ? &entry->method : nullptr;
}

std::optional<FrameId> Methods::interpreted(Address address, bool guessed, Clock::time_point time, Address bytecode,
                                            Address saved_bytecode) {
  Entry* entry = find(address, guessed, time);
  if (entry == nullptr || time < entry->tenure.since) return std::nullopt;
  const JavaMethod& method = entry->method;
  if (!method.holds(bytecode)) bytecode = saved_bytecode;
  // During a collection JDK 8 keeps an index in the frame, in place of the pointer.
  if (bytecode.value < method.size) bytecode = method.bytecodes + bytecode.value;
  const int32_t bci = method.holds(bytecode) ? static_cast<int32_t>(bytecode - method.bytecodes) : -1;

  entry->frames.resize(method.size + 1);
  FrameId& frame = entry->frames[bci + 1];
  if (frame == 0) frame = frames_.intern(method.frame(FrameKind::interpreted, bci)) + 1;
  return frame - 1;
}

}  // namespace jvmscope::symbolizer
