#include "symbolizer/census/spaces.hpp"

#include <algorithm>

#include "symbolizer/node.hpp"

namespace jvmscope::symbolizer {
namespace {

using Role = Space::Role;

constexpr uint64_t max_regions = 1 << 20;
constexpr uint64_t highest_address = uint64_t{1} << 57;
constexpr uint32_t free_tag = 0;
constexpr uint32_t eden_tag = 2;

Role role_of(const HeapSpace& space) {
  return space.name == "eden" ? Role::eden : space.name == "old" ? Role::old : Role::tenured;
}

Result<Space> checked(const Space& space) {
  if (!space.bottom || space.bottom > space.top || space.top > space.end || space.end.value > highest_address)
    return fail("the bounds of a part of the heap are changing");
  return space;
}

}  // namespace

Result<Spaces> Spaces::create(const Memory& memory, const Hotspot& jvm) {
  const Collector collector = jvm.collector();
  if (jvm.objects().layout().moves_concurrently)
    return fail("{} moves objects while the application runs", name_of(collector));
  if (collector == Collector::parallel && jvm.flags().is_on("UseNUMA"))
    return fail("with -XX:+UseNUMA, the Parallel collector does not say which parts of eden are in use");

  Spaces spaces(memory);
  const Node heap = Node(memory, jvm.structs()).follow({"Universe::_collectedHeap"});
  spaces.collection_counts_ = heap.member({"CollectedHeap::_total_collections"}).address();
  spaces.collecting_ = heap.member({"CollectedHeap::_is_stw_gc_active", "CollectedHeap::_is_gc_active"}).address();
  TRY(spaces.collections());
  TRY(collector == Collector::g1 ? spaces.find_regions(jvm) : spaces.find_generations(jvm));
  return spaces;
}

Result<> Spaces::find_generations(const Hotspot& jvm) {
  spaces_ = find_heap_spaces(*memory_, jvm);
  std::erase_if(spaces_, [](const HeapSpace& space) { return !space.top; });
  if (spaces_.empty() || spaces_.front().name != "eden") return fail("this collector has no eden");
  return {};
}

Result<> Spaces::find_regions(const Hotspot& jvm) {
  const VmStructs& structs = jvm.structs();
  const Node heap = Node(*memory_, structs).follow({"Universe::_collectedHeap"});
  const Node member = heap.member({"G1CollectedHeap::_hrm"});
  const Node manager = TRY(structs.field({"G1CollectedHeap::_hrm"}))->type.ends_with('*') ? member.pointee() : member;
  const Node table = manager.member({"G1HeapRegionManager::_regions", "HeapRegionManager::_regions"});
  region_table_ = TRY(memory_->follow(table.member({"G1HeapRegionTable::_base"}).address()));
  region_count_ = TRY(memory_->read<uint64_t>(table.member({"G1HeapRegionTable::_length"}).address()));
  first_region_ = TRY(memory_->read<uint64_t>(table.member({"G1HeapRegionTable::_bias"}).address()));
  region_shift_ = TRY(memory_->read<uint32_t>(table.member({"G1HeapRegionTable::_shift_by"}).address()));
  if (region_count_ > max_regions || region_shift_ > 32) return fail("G1 claims to have {} regions", region_count_);

  bottom_ = TRY(structs.offset({"G1HeapRegion::_bottom", "HeapRegion::_bottom"}));
  top_ = TRY(structs.offset({"G1HeapRegion::_top", "HeapRegion::_top"}));
  end_ = TRY(structs.offset({"G1HeapRegion::_end", "HeapRegion::_end"}));
  tag_ = TRY(find_region_tag(structs));
  starts_humongous_ = static_cast<uint32_t>(
      structs.constant({"G1HeapRegionType::StartsHumongousTag", "HeapRegionType::StartsHumongousTag"}).value_or(4));
  return {};
}

// JDK 8 does not export it. There it lies two words before _orig_end, which is known by its value.
Result<uint32_t> Spaces::find_region_tag(const VmStructs& structs) const {
  if (const auto offset = structs.offset({"G1HeapRegion::_type", "HeapRegion::_type"})) return *offset;
  const Address region = TRY(memory_->follow(region_table_));
  const Address end = TRY(memory_->read<Address>(region + bottom_)) + (uint64_t{1} << region_shift_);
  const uint32_t own_fields = TRY(structs.size_of({"G1OffsetTableContigSpace"}));
  for (uint32_t word = 2; word < 8; ++word) {
    if (TRY(memory_->read<Address>(region + own_fields + word * word_size)) == end)
      return own_fields + (word - 2) * word_size;
  }
  return fail("this release of G1 does not say which regions are eden");
}

Result<std::vector<Space>> Spaces::list() const {
  if (has_regions()) return list_regions();
  std::vector<Space> found;
  found.reserve(spaces_.size());
  const auto read = [this](const Gauge& gauge) {
    return Address{static_cast<uint64_t>(gauge.read(*memory_).value_or(0))};
  };
  for (const HeapSpace& space : spaces_)
    found.push_back(TRY(checked({role_of(space), read(space.start), read(space.top), read(space.end)})));
  return found;
}

Result<std::vector<Space>> Spaces::list_regions() const {
  std::vector<Space> found;
  for (const Address region : TRY(memory_->read_array<Address>(region_table_, region_count_, max_regions))) {
    const uint32_t tag = region ? TRY(memory_->read<uint32_t>(region + tag_)) : free_tag;
    if (tag == free_tag) continue;
    const Role role = tag == eden_tag ? Role::eden : tag == starts_humongous_ ? Role::humongous : Role::tenured;
    const Space space =
        TRY(checked({role, TRY(memory_->read<Address>(region + bottom_)), TRY(memory_->read<Address>(region + top_)),
                     TRY(memory_->read<Address>(region + end_))}));
    if (tag != starts_humongous_ + 1) {
      found.push_back(space);
    } else if (!found.empty() && found.back().role == Role::humongous) {
      found.back().top = std::max(found.back().top, space.top);
      found.back().end = std::max(found.back().end, space.end);
    }
  }
  return found;
}

Result<Address> Spaces::top_at(Address address) const {
  if (!has_regions()) return memory_->read<Address>(eden_top());
  const uint64_t index = (address.value >> region_shift_) - first_region_;
  if (index >= region_count_) return fail("{:#x} is not in the heap", address.value);
  return memory_->read<Address>(TRY(memory_->follow(region_table_ + index * word_size)) + top_);
}

// The count of full collections is not exported, and follows the count of all.
Result<CollectorState> Spaces::collections() const {
  const bool in_progress = TRY(memory_->read<uint8_t>(collecting_)) != 0;
  const auto [all, full] = TRY(memory_->read<std::array<uint32_t, 2>>(collection_counts_));
  return CollectorState{all, full, in_progress};
}

}  // namespace jvmscope::symbolizer
