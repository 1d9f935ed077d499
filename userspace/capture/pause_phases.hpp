// The phases of one pause, from what the collector told its timers.
#pragma once

#include <vector>

#include "bpf/abi/pause_events.h"
#include "userspace/records/gc.pb.h"

namespace jvmscope::capture {

class PausePhases {
 public:
  void add(const phase_event& mark);
  void add(const worker_times_event& times);

  /// Adds them to `pause`, whose other figures must be set.
  void write(const safepoint_event& safepoint, records::Pause& pause) const;

 private:
  std::string pause_name_;
  std::vector<records::Phase> timed_;  // With absolute times.
  std::vector<size_t> open_;
  std::vector<records::Phase> by_worker_;
};

}  // namespace jvmscope::capture
