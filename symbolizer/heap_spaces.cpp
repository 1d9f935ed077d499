#include "symbolizer/heap_spaces.hpp"

#include <bit>

#include "symbolizer/generations.hpp"

namespace jvmscope::symbolizer {
namespace {

HeapSpace named(std::string_view name, const Generations::Space& space) {
  return {name, space.bottom, space.end, space.top};
}

Node heap_of(const Memory& memory, const Hotspot& jvm) {
  return Node(memory, jvm.structs()).follow({"Universe::_collectedHeap"});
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
    spaces = {named("eden", generations->eden), named("survivor", generations->from),
              named("survivor", generations->to), named("old", generations->old)};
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
  if (const auto generations = find_generations(heap, jvm.collector())) {
    const Generations::Space& old = generations->old;
    table.swept = {"old", old.bottom, jvm.collector() == Collector::cms ? old.end : old.top};
  }
  return table;
}

}  // namespace jvmscope::symbolizer
