// The totals of one JVM's pauses.
#pragma once

#include <optional>

#include "userspace/records/gc.pb.h"

namespace jvmscope::analysis {

class PauseTotals {
 public:
  void add(const records::Pause& pause);

  // GC pauses, by the durations that the GC log prints.
  int64_t pauses = 0;
  int64_t total_pause_ns = 0;
  std::optional<int64_t> max_pause_ns;

  // Every safepoint, by how long the application stood still.
  int64_t safepoints = 0;
  int64_t stopped_ns = 0;

  // From the first collection on.
  std::optional<int64_t> allocated_bytes;
  std::optional<int64_t> promoted_bytes;

 private:
  std::optional<int64_t> heap_after_last_;
};

}  // namespace jvmscope::analysis
