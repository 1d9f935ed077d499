// Eden is filled, emptied and filled again. This tells which filling it is, and whether a part of an earlier one is
// still there: a collection leaves the objects where they were, until threads allocate over them.
#pragma once

#include <map>

#include "bpf/abi/tlabs.h"
#include "symbolizer/census/spaces.hpp"

namespace jvmscope::capture {

/// The number of one filling of eden.
using Cycle = uint64_t;

class EdenClock {
 public:
  struct Reading {
    Cycle cycle = 0;  // That of the TLABs which threads have. It lasts to the end of its collection.
    bool collecting = false;
  };

  enum class Survival { intact, unknown_yet, gone };

  /// The arguments must outlive this.
  EdenClock(const symbolizer::Spaces& spaces, counted_jvm& shared, bool compact_headers)
      : spaces_(spaces), shared_(shared), compact_headers_(compact_headers) {}

  Result<Reading> read();

  /// Whether what was allocated from `start` on in `cycle` has been left alone until now.
  Survival survival(Cycle cycle, symbolizer::Address start) const;

  /// Whether that cycle is over, with no system call.
  bool has_ended(Cycle cycle) const { return filling() / 2 != cycle; }

 private:
  uint64_t filling() const;

  const symbolizer::Spaces& spaces_;
  counted_jvm& shared_;
  bool compact_headers_;
  std::map<Cycle, symbolizer::CollectorState> collections_;  // As last seen in each recent cycle, outside any pause.
};

}  // namespace jvmscope::capture
