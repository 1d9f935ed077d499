// What an address in the code cache means to the unwinder. Each is decoded once, and tied to the identity of its blob.
#pragma once

#include <memory>

#include "symbolizer/stacks/code_cache.hpp"
#include "symbolizer/stacks/methods.hpp"
#include "symbolizer/stacks/x86.hpp"

namespace jvmscope::symbolizer {

/// HotSpot's note on one call or poll of a compiled method.
struct PcDesc {
  int32_t pc_offset;
  uint32_t scope;  // Where the innermost scope is encoded, or 0.
  int32_t objects;
  int32_t flags;
};

struct KnownBlob : Blob {
  Tenure tenure;
  std::vector<PcDesc> pc_descs;
  Clock::time_point seen_running{};  // When it was last on a stack beyond doubt.
};

struct CodeSite {
  std::shared_ptr<KnownBlob> blob;
  std::vector<FrameId> frames;    // The innermost first.
  std::vector<Address> monitors;  // For each of those, where its monitors are encoded, or null.
  x86::FrameShape shape = x86::FrameShape::whole;
  bool can_be_returned_to = false;
  bool deoptimised = false;  // The frame has the real return address in a slot.
};

class CodeSites {
 public:
  enum class Use { interrupted, returned_to };

  /// The arguments must outlive this. With `exact_scopes` the compilers describe every instruction.
  CodeSites(const Memory& memory, const CodeCache& cache, Methods& methods, Reclamation& reclamation,
            FrameTable& frames, bool exact_scopes)
      : memory_(memory),
        cache_(cache),
        methods_(methods),
        reclamation_(reclamation),
        frames_(frames),
        exact_scopes_(exact_scopes) {}

  /// Null if there is no code at `pc`, or if there may have been other code at `time`. Valid until `clear`, or until
  /// the same address is looked up for a later time.
  const CodeSite* find(Address pc, Use use, Clock::time_point time) {
    const uint64_t key = pc.value * 2 + (use == Use::interrupted ? 1 : 0);
    Recent& recent = recent_[key * 0x9E3779B97F4A7C15 >> (64 - recent_bits)];
    if (recent.key == key && time >= recent.tenure.since && time <= recent.tenure.until) return recent.site;
    const CodeSite* site = look_up(key, pc, use, time);
    recent = site != nullptr ? Recent{key, site->blob->tenure, site} : Recent{};
    return site;
  }

  /// Of all that was added since `clear`, whether or not it has been replaced.
  size_t bytes() const { return bytes_; }
  void clear();

 private:
  static constexpr int recent_bits = 12;

  struct Recent {
    uint64_t key = 0;
    Tenure tenure;
    const CodeSite* site = nullptr;
  };

  const CodeSite* look_up(uint64_t key, Address pc, Use use, Clock::time_point time);
  bool lasted_until(KnownBlob& blob, Clock::time_point time) const;
  Result<std::shared_ptr<KnownBlob>> find_blob(Address pc, Clock::time_point time);
  Result<CodeSite> decode(Address pc, Use use, Clock::time_point time);
  const PcDesc* next_note_reached(const KnownBlob& blob, Address pc) const;
  Result<> decode_scopes(uint32_t scope, bool approximate, Clock::time_point time, CodeSite& site);

  const Memory& memory_;
  const CodeCache& cache_;
  Methods& methods_;
  Reclamation& reclamation_;
  FrameTable& frames_;
  bool exact_scopes_;

  std::map<Address, std::shared_ptr<KnownBlob>> blobs_;  // By end.
  std::unordered_map<uint64_t, CodeSite> sites_;
  std::vector<Recent> recent_{size_t{1} << recent_bits};
  size_t bytes_ = 0;
};

}  // namespace jvmscope::symbolizer
