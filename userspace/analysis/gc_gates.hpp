// Limits on pauses that a build or a rollout can be held to.
#pragma once

#include "userspace/analysis/gc_statistics.hpp"

namespace jvmscope::analysis {

struct Gates {
  std::optional<Duration> max_pause{};   // Any safepoint: the application cannot tell a collection from a thread dump.
  std::optional<Duration> max_p99{};     // Of the GC pauses, which thousands of brief other safepoints would dilute.
  std::optional<double> max_overhead{};  // The share of the time for which the application stood still.

  bool any() const { return max_pause || max_p99 || max_overhead; }
};

struct GateVerdict {
  enum class Gate { max_pause, max_p99, max_overhead };
  enum class Basis { stopped_time, gc_time, both };

  Gate gate;
  Basis basis;
  double limit;  // Nanoseconds, or a share, as is the next.
  double measured;
  std::vector<LongStop> offenders{};  // The longest of them.

  bool exceeded() const { return measured > limit; }
};

/// Fails if the records do not hold what a gate needs: a gate that cannot be judged must not pass.
Result<std::vector<GateVerdict>> judge(const Gates& gates, const GcStatistics& statistics);

}  // namespace jvmscope::analysis
