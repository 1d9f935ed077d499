// Running totals for each living JVM, in a room that does not grow with its age or its threads.
#pragma once

#include "userspace/analysis/pause_verdict.hpp"
#include "userspace/analysis/pool_labels.hpp"
#include "userspace/analysis/thread_activity.hpp"
#include "userspace/records/source.hpp"

namespace jvmscope::analysis {

struct Histogram {
  static constexpr std::array<int64_t, 12> bounds_ms{1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 10'000};

  std::array<int64_t, bounds_ms.size()> at_most{};
  int64_t count = 0;
  int64_t total_ns = 0;

  void add(int64_t ns);
};

struct PoolTotal {
  int64_t threads = 0;
  Work work;
};

class JvmTotals {
 public:
  void add(const records::Record& record);

  records::Process process;
  records::ProcessSample gauges;

  std::map<std::optional<Verdict>, Histogram> pauses;  // Every safepoint. Some sources give no verdict.
  Histogram reaches;
  Histogram stalls;
  std::map<records::Collection::Scope, Histogram> collections;
  std::optional<int64_t> heap_after_collection;
  int64_t unfinished_pause_ns = 0;

  PoolLabels labels;
  std::vector<PoolTotal> pools;  // As the labels are numbered.

 private:
  void add_pause(const records::Record& record);
  void add(const Interval& interval);

  ThreadActivity activity_;
  std::optional<int64_t> unfinished_since_ns_;
};

struct HostTotals {
  void add(const records::Record& record);

  std::map<records::ProcessKey, JvmTotals> jvms;
  std::map<std::string, int64_t> losses;
};

}  // namespace jvmscope::analysis
