// What `diff` compares of one run, from a recording, a heap dump or GC logs.
#pragma once

#include "userspace/analysis/allocations.hpp"
#include "userspace/analysis/gc_statistics.hpp"

namespace jvmscope::analysis {

/// A figure is absent if the source does not have it.
struct RunTotals {
  Allocations allocations;
  std::optional<int64_t> cpu_ns;
  std::optional<int64_t> lock_ns;
  std::optional<int64_t> pauses;  // Those of the collector, as are the next two.
  std::optional<int64_t> pause_ns;
  std::optional<int64_t> longest_pause_ns;
};

class RunTotalsBuilder {
 public:
  void add(const records::Record& record);
  RunTotals finish();

 private:
  RunTotals totals_;
  AllocationBuilder allocations_;
  GcStatistics collections_;
  std::map<records::ProcessKey, ThreadActivity> activity_;
};

}  // namespace jvmscope::analysis
