// How long the pauses and the concurrent phases took, by kind. These figures add up over several runs.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "userspace/analysis/distribution.hpp"
#include "userspace/records/record.pb.h"

namespace jvmscope::analysis {

/// What the GC log would print. A source that cannot tell gives the stopped time.
inline Duration gc_time(const records::Pause& pause) {
  return Duration(pause.collection().has_gc_ns() ? pause.collection().gc_ns() : pause.total_ns());
}

/// How long the application stood still where that is known, and otherwise how long the collector took.
/// Nothing for a collection whose safepoint is counted with the next.
inline std::optional<Duration> stop_time(const records::Pause& pause) {
  if (pause.safepoint_continues()) return {};
  return pause.has_total_ns() ? Duration(pause.total_ns()) : gc_time(pause);
}

struct Kind {
  std::string name;
  std::string cause;
  records::Collection::Scope scope;
  Distribution durations{};
  int64_t untimed = 0;  // ZGC gave no duration for a cycle until it had generations.
  std::optional<int64_t> cpu_ns{};

  int64_t count() const { return durations.count() + untimed; }
};

/// Kinds in the order in which they first came. Past a number that no JVM reaches, the rest share one.
class Kinds {
 public:
  Kind& find(const std::string& name, const std::string& cause, records::Collection::Scope scope);
  void merge(const Kinds& other);

  const std::vector<Kind>& all() const { return kinds_; }

  /// The durations of the kinds that `wanted` accepts.
  template <class Predicate>
  Distribution select(Predicate wanted) const {
    Distribution sum;
    for (const Kind& kind : kinds_) {
      if (wanted(kind)) sum.merge(kind.durations);
    }
    return sum;
  }
  Distribution sum() const {
    return select([](const Kind&) { return true; });
  }

 private:
  std::vector<Kind> kinds_;
  size_t last_ = 0;
};

/// A time on a run's clock, with what is needed to print it.
struct ClockTime {
  int64_t ns = 0;
  records::Process::Clock clock = records::Process::NONE;
  int32_t utc_offset_s = 0;
};

struct LongStop {
  ClockTime end;
  Duration length;
  std::string name;
  std::string cause;
  int64_t line;
};

/// The ten longest, longest first.
class LongestStops {
 public:
  bool admits(Duration length) const { return stops_.size() < kept || length > stops_.back().length; }
  void add(LongStop stop);
  const std::vector<LongStop>& all() const { return stops_; }

 private:
  static constexpr size_t kept = 10;
  std::vector<LongStop> stops_;
};

struct PauseStatistics {
  void add(const records::Pause& pause, const ClockTime& end);
  void add(const records::ConcurrentPhase& phase);
  void merge(const PauseStatistics& other);

  Kinds collections;
  Kinds safepoints;  // Those that hold no collection, by operation.
  Kinds concurrent;
  Distribution stalls;

  Distribution gc_stops;    // `stop_time` of the GC pauses.
  int64_t known_stops = 0;  // Those of them for which it is the stopped time.
  LongestStops longest;     // Of all safepoints.
  LongestStops longest_gc;
};

/// The most time that pauses took of any second, any ten seconds and any minute.
class WorstWindows {
 public:
  struct Window {
    Duration length;
    Duration paused{};
    Duration end{};
  };

  /// `end` never goes back.
  void add(Duration end, Duration length);
  const std::array<Window, 3>& all() const { return windows_; }

 private:
  struct Mark {
    Duration end;
    Duration paused_before;  // From the start of the run, as is the next.
    Duration paused_after;
  };

  std::array<Window, 3> windows_{{{std::chrono::seconds(1)}, {std::chrono::seconds(10)}, {std::chrono::seconds(60)}}};
  std::array<size_t, 3> oldest_{};  // For each window, the first mark that ends inside it.
  std::vector<Mark> marks_;
};

}  // namespace jvmscope::analysis
