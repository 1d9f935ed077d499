// Where the spaces of a heap lie, and the card table that covers them.
#pragma once

#include "symbolizer/hotspot.hpp"

namespace jvmscope::symbolizer {

struct AddressRange {
  Address start;
  Address end;

  int64_t size() const { return end - start; }
};

/// Its bounds move as the heap is resized.
struct HeapSpace {
  std::string_view name;  // "eden", "survivor" (there are two), "old", "heap" or "card table".
  Gauge start;
  Gauge end;
  Gauge top{};  // Of a space that is filled from its start.

  std::optional<AddressRange> read(const Memory& memory) const;
};

/// The generations of a collector that keeps each in one piece, or else the whole reservation. Nothing for ZGC, whose
/// heap is the mappings of a file.
std::vector<HeapSpace> find_heap_spaces(const Memory& memory, const Hotspot& jvm);

struct CardTable {
  Address biased_base;  // Where the card of address 0 would be.
  int32_t card_bytes = 0;

  /// The part of the heap whose cards a young collection sweeps. Unknown for G1, which goes by remembered sets.
  HeapSpace swept;

  AddressRange cards_of(AddressRange heap) const {
    return {biased_base + heap.start.value / card_bytes, biased_base + (heap.end.value + card_bytes - 1) / card_bytes};
  }
};

/// Nothing for a collector whose pauses use none.
std::optional<CardTable> find_card_table(const Memory& memory, const Hotspot& jvm);

}  // namespace jvmscope::symbolizer
