// The GC statistics of every run of a JVM in a stream of records, whether from logs, a recording or a live capture.
#pragma once

#include <deque>
#include <map>

#include "userspace/analysis/heap_flow.hpp"
#include "userspace/analysis/pause_statistics.hpp"
#include "userspace/records/source.hpp"

namespace jvmscope::analysis {

/// Pauses in which the process as a whole had far less CPU time than passed.
struct IdlePauses {
  int64_t count = 0;
  int64_t idle_ns = 0;

  // The one with the most idle time.
  ClockTime worst_end;
  Duration worst_real{};
  Duration worst_cpu{};
};

struct Failures {
  int64_t count = 0;
  int64_t total_ns = 0;
  ClockTime first;
};

/// One life of one JVM, or the part of it that was seen.
class GcRun {
 public:
  void add(const records::Record& record);

  bool empty() const { return !start_ns_; }
  const records::Jvm& jvm() const { return process.jvm(); }
  std::optional<int64_t> flag(std::string_view name) const;

  /// Nothing for a log without stamps.
  std::optional<Duration> elapsed() const;
  ClockTime clock_time(Duration since_start) const;

  /// Whether there were pauses that the source could not show, so that a count of 0 would be untrue.
  bool pauses_are_missing() const;

  /// -Xmx, if the source says.
  std::optional<int64_t> max_heap() const;

  int64_t number = 0;  // From 1, in the order in which the runs ended.
  records::Process process;
  Duration length{};  // Without stamps, a count of the records: enough to put them in order.
  PauseStatistics pauses;
  WorstWindows windows;
  Series longest_pauses;
  HeapFlow heap;
  IdlePauses idle;
  std::array<Failures, records::GcFailure_ARRAYSIZE> failures;

 private:
  void add(const records::Pause& pause);
  void note_idle_time(const records::Pause& pause);

  std::optional<int64_t> start_ns_;
};

class GcStatistics {
 public:
  /// A file of a JVM that restarts in a loop has any number of runs. All count in the totals, and the last are kept.
  static constexpr size_t kept_runs = 20;

  void add(const records::Record& record);

  /// Ends the runs that are still open. The rest is valid only after this.
  void finish();

  /// The run with the most collections, of those that were kept. Null if there were no records.
  const GcRun* main_run() const;

  /// Whether the pauses are missing from every run.
  bool pauses_are_missing() const;

  std::deque<GcRun> runs;
  int64_t run_count = 0;
  PauseStatistics pauses;
  std::optional<Duration> elapsed;  // Nothing if any run has no stamps.
  Flow allocated;
  Flow promoted;
  bool has_gaps = false;  // Some pauses were lost. For the caller to set, as a loss names no JVM.

 private:
  using OpenRuns = std::map<records::ProcessKey, GcRun>;
  void close(OpenRuns::iterator open);

  OpenRuns open_;
  bool timeless_ = false;
};

}  // namespace jvmscope::analysis
