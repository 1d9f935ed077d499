#include "symbolizer/heap_spaces.hpp"

#include <bit>

#include "symbolizer/node.hpp"

namespace jvmscope::symbolizer {
namespace {

/// The objects that the spaces of Serial, CMS and Parallel hang from.
struct Generations {
  Node young;
  Node old_space;
  std::string_view young_type;
  std::string_view space_type;

  HeapSpace bounds(std::string_view name, const Node& space, std::string_view upper) const {
    return {name, space.gauge({fmt::format("{}::_bottom", space_type)}),
            space.gauge({fmt::format("{}::{}", space_type, upper)}),
            space.gauge({fmt::format("{}::_top", space_type)})};
  }

  HeapSpace young_space(std::string_view name, std::string_view member) const {
    return bounds(name, young.follow({fmt::format("{}::_{}_space", young_type, member)}), "_end");
  }
};

Node heap_of(const Memory& memory, const Hotspot& jvm) {
  return Node(memory, jvm.structs()).follow({"Universe::_collectedHeap"});
}

std::optional<Generations> find_generations(const Node& heap, Collector collector) {
  if (collector == Collector::parallel) {
    return Generations{heap.follow({"ParallelScavengeHeap::_young_gen"}),
                       heap.follow({"ParallelScavengeHeap::_old_gen"}).follow({"PSOldGen::_object_space"}),
                       "PSYoungGen", "MutableSpace"};
  }
  if (collector != Collector::serial && collector != Collector::cms) return std::nullopt;
  const Node array = heap.member({"GenCollectedHeap::_gens"});  // JDK 8
  const auto generation = [&](uint64_t index, Node::Aliases names) {
    return array.address() ? array.plus(index * word_size).pointee() : heap.follow(names);
  };
  const Node old = generation(1, {"GenCollectedHeap::_old_gen", "SerialHeap::_old_gen"});
  return Generations{generation(0, {"GenCollectedHeap::_young_gen", "SerialHeap::_young_gen"}),
                     collector == Collector::cms
                         ? old.follow({"ConcurrentMarkSweepGeneration::_cmsSpace"})
                         : old.follow({"TenuredGeneration::_the_space", "OneContigSpaceCardGeneration::_the_space"}),
                     "DefNewGeneration", "ContiguousSpace"};
}

/// Null unless the collector's barrier marks cards. In JDK 8 the barrier set is the table.
Node card_table_of(const Node& heap, Collector collector) {
  const bool marks_cards = collector == Collector::serial || collector == Collector::parallel ||
                           collector == Collector::cms || collector == Collector::g1;
  if (!marks_cards) return heap.member({});
  const Node barrier = heap.follow({"BarrierSet::_barrier_set", "CollectedHeap::_barrier_set"});
  const Node table = barrier.member({"CardTableBarrierSet::_card_table"});
  return table.address() ? table.pointee() : barrier;
}

}  // namespace

std::optional<AddressRange> HeapSpace::read(const Memory& memory) const {
  constexpr int64_t largest_heap = int64_t{64} << 40;
  const auto from = start.read(memory);
  const auto to = end.read(memory);
  if (!from || !to || *to < *from || *to - *from > largest_heap) return std::nullopt;
  return AddressRange{{static_cast<uint64_t>(*from)}, {static_cast<uint64_t>(*to)}};
}

std::vector<HeapSpace> find_heap_spaces(const Memory& memory, const Hotspot& jvm) {
  const Node heap = heap_of(memory, jvm);
  std::vector<HeapSpace> spaces;
  if (const auto generations = find_generations(heap, jvm.collector())) {
    spaces = {generations->young_space("eden", "eden"), generations->young_space("survivor", "from"),
              generations->young_space("survivor", "to"), generations->bounds("old", generations->old_space, "_end")};
    if (jvm.collector() == Collector::cms) spaces.back().top = {};
  } else if (jvm.collector() != Collector::zgc) {
    const Node reserved = heap.member({"CollectedHeap::_reserved"});
    const Gauge start = reserved.gauge({"MemRegion::_start"});
    spaces = {{"heap", start, start + reserved.gauge({"MemRegion::_word_size"}) * word_size}};
  }
  const Node table = card_table_of(heap, jvm.collector());
  if (const Gauge start = table.gauge({"CardTable::_byte_map", "CardTableModRefBS::_byte_map"})) {
    spaces.push_back(
        {"card table", start, start + table.gauge({"CardTable::_byte_map_size", "CardTableModRefBS::_byte_map_size"})});
  }
  return spaces;
}

std::optional<CardTable> find_card_table(const Memory& memory, const Hotspot& jvm) {
  const Node heap = heap_of(memory, jvm);
  const Address base = card_table_of(heap, jvm.collector())
                           .follow({"CardTable::_byte_map_base", "CardTableModRefBS::byte_map_base"})
                           .address();
  const int64_t card_bytes = jvm.flags().integer("GCCardSizeInBytes").value_or(512);
  if (!base || card_bytes < 128 || card_bytes > 1024 || !std::has_single_bit(static_cast<uint64_t>(card_bytes)))
    return std::nullopt;

  CardTable table{base, static_cast<int32_t>(card_bytes), {}};
  // CMS allocates from free lists, so any part of its space may be in use.
  if (const auto generations = find_generations(heap, jvm.collector()))
    table.swept =
        generations->bounds("old", generations->old_space, jvm.collector() == Collector::cms ? "_end" : "_top");
  return table;
}

}  // namespace jvmscope::symbolizer
