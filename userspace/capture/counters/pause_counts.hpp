// The counts of one pause, shared out among its threads, its phases and the tasks of its card scan.
#pragma once

#include "bpf/abi/counters.h"
#include "userspace/capture/pause_lanes.hpp"
#include "userspace/records/counts.hpp"

namespace jvmscope::capture {

class PauseCounts {
 public:
  /// A thread's totals come as it gets and leaves a CPU, and as it passes a probe.
  void add(const counters_event& event);

  /// Adds them to `pause`, which must have its threads, phases and tasks.
  void write(const safepoint_event& safepoint, const PauseLanes::Identify& identify, records::Pause& pause) const;

 private:
  struct Thread {
    event_origin origin;
    std::map<int64_t, records::CountList> totals;  // By time.

    /// Between two readings, the counts are taken to have risen evenly.
    records::CountList total_at(int64_t time_ns) const;
  };

  std::map<uint64_t, Thread> threads_;  // By serial.
};

}  // namespace jvmscope::capture
