// Walks the spaces of a heap while the application runs, stepping over the unused ends of its threads' TLABs.
#pragma once

#include "symbolizer/census/spaces.hpp"
#include "symbolizer/census/tlabs.hpp"
#include "userspace/capture/census/tallies.hpp"

namespace jvmscope::capture {

/// What was found at about one moment.
struct Survey {
  struct Humongous {
    Tallies::ClassId id;
    ObjectTally tally;
  };

  Tallies eden;
  Tallies tenured;
  std::vector<Humongous> humongous;
  int64_t unwalked_bytes = 0;
  int64_t filler_bytes = 0;  // Those that could be told, and are in no tally.

  // Since the last collection, as the threads that are still alive have it.
  int64_t allocated_bytes = 0;
  int64_t overstated_bytes = 0;  // How much too high that may be.
  int64_t tlab_fillers = 0;
  int64_t tlab_filler_bytes = 0;
  int64_t told_tlab_filler_bytes = 0;  // The part of those which is in `filler_bytes`.

  bool has_collected = false;
  bool disturbed = false;  // A collection moved objects meanwhile.
};

class HeapSurveyor {
 public:
  /// The arguments must outlive this.
  HeapSurveyor(const symbolizer::Hotspot& jvm, const symbolizer::Spaces& spaces, const symbolizer::Tlabs& tlabs,
               symbolizer::ObjectWalker& walker)
      : jvm_(jvm), spaces_(spaces), tlabs_(tlabs), walker_(walker) {}

  /// Tries a few times to finish between two collections. Fails if one of them outlasts `patience`.
  Result<Survey> survey(bool with_tenured, Duration patience);

 private:
  Result<Survey> attempt(bool with_tenured, bool gives_up);
  Result<> await_mutators(Duration patience) const;
  Result<> read_counters(Survey& survey) const;
  Result<> find_tlabs();
  void walk_eden(const symbolizer::Space& space, Survey& survey);
  void keep_walk(const symbolizer::Stretch& stretch, symbolizer::Address reached, Tallies& tallies,
                 Survey& survey) const;

  const symbolizer::Hotspot& jvm_;
  const symbolizer::Spaces& spaces_;
  const symbolizer::Tlabs& tlabs_;
  symbolizer::ObjectWalker& walker_;
  std::map<symbolizer::Address, symbolizer::TlabState> open_tlabs_;  // By their starts.
  int second_looks_ = 0;
};

}  // namespace jvmscope::capture
