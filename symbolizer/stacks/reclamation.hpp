// The JVM frees compiled code and classes, and reuses their memory, between a sample and its unwinding. This tells how
// far back what is in memory now can be relied on.
#pragma once

#include "symbolizer/hotspot.hpp"
#include "symbolizer/stacks/snapshot.hpp"

namespace jvmscope::symbolizer {

/// The stretch of time in which something is known to have been at its address.
struct Tenure {
  Clock::time_point since;
  Clock::time_point until;
};

class Reclamation {
 public:
  /// `memory` must outlive this.
  Reclamation(const Memory& memory, const Libjvm& libjvm, const Hotspot& jvm);

  /// The more often this is called, the fewer samples are in doubt.
  void poll();
  Clock::time_point polled() const { return polled_; }

  /// A method that was on a stack at this time or later was still there at the last poll.
  Clock::time_point methods_kept_since() const { return unloaded_; }

  /// Likewise for compiled code.
  Clock::time_point code_kept_since() const { return std::max(unloaded_, swept_before_); }

  /// Whether a compiled method that was on a stack then is sure to have been there at the last poll. Without symbols
  /// some freeing goes unnoticed.
  bool has_kept_code_since(Clock::time_point time) const {
    return (sweeps_ || unloading_cycle_) && time >= code_kept_since();
  }

 private:
  const Memory& memory_;
  Gauge classes_unloaded_;
  Address full_collections_;
  Address unloading_cycle_;
  Address sweeps_;

  std::array<int64_t, 3> unloadings_{};
  int64_t sweep_count_ = 0;
  Clock::time_point polled_;
  Clock::time_point unloaded_;  // When each was first seen to have happened.
  Clock::time_point swept_;
  Clock::time_point swept_before_;
};

}  // namespace jvmscope::symbolizer
