// Where a collector that moves objects only in pauses keeps them: its spaces, or G1's regions.
#pragma once

#include "symbolizer/heap_spaces.hpp"

namespace jvmscope::symbolizer {

struct Space {
  enum class Role {
    eden,
    humongous,  // The first region of one object. Its bounds are those of all its regions.
    tenured,    // A survivor space, or any other region.
    old,        // An old generation in one piece.
  };
  Role role;
  Address bottom;
  Address top;
  Address end;
};

struct CollectorState {
  uint32_t all = 0;
  uint32_t full = 0;  // G1 counts its marking cycles here too.
  bool in_progress = false;

  bool operator==(const CollectorState&) const = default;
};

class Spaces {
 public:
  /// Fails for a heap that cannot be walked, and says why. `memory` must outlive the result.
  static Result<Spaces> create(const Memory& memory, const Hotspot& jvm);

  /// Those that are in use. The old generation of CMS, which has free lists, is not among them.
  Result<std::vector<Space>> list() const;

  /// How far the eden or region that holds this address is in use.
  Result<Address> top_at(Address address) const;

  Result<CollectorState> collections() const;

  bool has_regions() const { return static_cast<bool>(region_table_); }

  /// Without regions: where eden's top is kept.
  Address eden_top() const { return spaces_.front().top.terms().front().address; }

 private:
  explicit Spaces(const Memory& memory) : memory_(&memory) {}

  Result<> find_generations(const Hotspot& jvm);
  Result<> find_regions(const Hotspot& jvm);
  Result<uint32_t> find_region_tag(const VmStructs& structs) const;
  Result<std::vector<Space>> list_regions() const;

  const Memory* memory_;
  Address collection_counts_;
  Address collecting_;

  std::vector<HeapSpace> spaces_;  // Eden first.

  Address region_table_;
  uint64_t region_count_ = 0;
  uint64_t first_region_ = 0;  // Its address, shifted.
  uint32_t region_shift_ = 0;
  uint32_t bottom_ = 0;
  uint32_t top_ = 0;
  uint32_t end_ = 0;
  uint32_t tag_ = 0;
  uint32_t starts_humongous_ = 0;
};

}  // namespace jvmscope::symbolizer
