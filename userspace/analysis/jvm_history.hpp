// Everything that a report tells of one JVM, over time and in all, in a room that does not grow with the run's length.
#pragma once

#include "userspace/analysis/card_statistics.hpp"
#include "userspace/analysis/counter_figures.hpp"
#include "userspace/analysis/curve.hpp"
#include "userspace/analysis/flames.hpp"
#include "userspace/analysis/gc_statistics.hpp"
#include "userspace/analysis/pause_history.hpp"
#include "userspace/analysis/run_clock.hpp"
#include "userspace/analysis/run_totals.hpp"
#include "userspace/analysis/thread_history.hpp"

namespace jvmscope::analysis {

class JvmHistory {
 public:
  enum Gauge {
    heap_used,
    heap_after_gc,
    heap_committed,
    resident,
    metaspace,
    code_cache,
    classes_loaded,
    classes_unloaded,
    gauge_count
  };

  /// The keys of `flows`. Those of the process's counters follow.
  enum Flow : uint32_t { allocated_by_threads, allocated_between_collections, first_counter };

  explicit JvmHistory(bool is_compared);
  JvmHistory(const JvmHistory&) = delete;
  JvmHistory& operator=(const JvmHistory&) = delete;

  void add(const records::Record& record);

  /// A loss of its source, which may have touched any JVM in it.
  void add(const records::Loss& loss);

  /// Keeps a `share` of what it would of a JVM alone. The rest is valid only after this.
  void finish(double share);

  int32_t pid = 0;
  records::Process process;
  RunClock clock;

  std::array<Curve, gauge_count> gauges;
  TimeSlots<2> flows{20'000};  // An amount, and the nanoseconds that it took.
  PauseHistory pauses;
  ThreadHistory threads;
  Flames flames;

  GcStatistics statistics;
  RunTotals totals;  // Of a run that is compared, or has a census.
  Profile locks;
  CardStatistics cards;
  PauseCounterTotals pause_counters;
  std::optional<records::Placement> placement;

 private:
  void add_sample(int64_t now_ns, const records::ProcessSample& sample);
  void add_heap(int64_t start_ns, int64_t end_ns, const records::Occupancy& before, const records::Occupancy& after);
  void add_collection(int64_t now_ns, const records::Record& record);
  void add_interval(int64_t now_ns, const Interval& interval);
  void add_stack(const std::string& event, int64_t age_ns, const Profile& profile, const Profile::Row& row);

  ThreadActivity activity_;
  bool needs_totals_;
  std::optional<RunTotalsBuilder> totals_{std::in_place};
  ProfileBuilder samples_;
  std::vector<size_t> pools_of_sampled_;  // By the profile's number for a thread.
  int64_t sampled_ns_ = 0;                // The place of the record whose samples are being added.
  HeapFlow heap_flow_;
  std::optional<int64_t> collected_ns_;
};

}  // namespace jvmscope::analysis
