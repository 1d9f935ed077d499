// What the threads of one process did in each interval, from the cumulative counters in its records.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "userspace/base/ids.hpp"
#include "userspace/records/counts.hpp"
#include "userspace/records/record.pb.h"
#include "userspace/records/state_times.hpp"

namespace jvmscope::analysis {

using records::StateTimes;

/// The figures of a thread that add up, over time or over threads.
struct Work {
  StateTimes states{};
  std::optional<int64_t> allocated_bytes;
  int64_t voluntary_switches = 0;
  int64_t involuntary_switches = 0;
  std::optional<int64_t> system_calls;
  std::optional<int64_t> signals;
  records::CountList counts{};

  /// A sum is known if any of its parts is.
  Work& operator+=(const Work& other);
};

struct ThreadInterval {
  std::shared_ptr<const records::ThreadIdentity> identity;
  Work work;

  // At the end of the interval.
  std::shared_ptr<const records::VirtualThread> mounted;
  records::Microstate state = records::USER;
  bool exited = false;
  int64_t lifetime_cpu_ns = 0;
  int32_t cpu = 0;
  int32_t priority = 0;
};

struct Interval {
  int32_t pid = 0;
  std::shared_ptr<const records::Process> process;
  int64_t end_ns = 0;
  int64_t length_ns = 0;
  records::ProcessSample gauges;  // Empty once the process has exited.

  std::optional<records::MemoryTraffic> memory_traffic;  // Of the host, in this interval.

  std::vector<ThreadInterval> threads;  // Every one that lived in the interval, oldest first.
  Work total;

  int64_t pauses = 0;
  int64_t stopped_ns = 0;
  int64_t longest_pause_ns = 0;

  const records::MemoryPool* pool(records::MemoryPool::Kind kind) const;
};

class ThreadActivity {
 public:
  /// Samples are joined until they span `length`. Without one, each sample ends an interval.
  explicit ThreadActivity(std::optional<Duration> length = std::nullopt) : length_(length) {}

  /// Returns the interval that the record completes, if any.
  std::optional<Interval> add(const records::Record& record);

 private:
  struct Thread {
    ThreadInterval latest;  // Its work is cumulative, up to `time_ns`.
    int64_t time_ns = 0;
    int64_t earlier_cpu_ns = 0;
    Work reported;
  };

  void apply(const records::ThreadSample& sample, int64_t time_ns);
  Interval close_interval();

  std::optional<Duration> length_;
  std::map<int64_t, Thread> threads_;
  std::optional<int64_t> start_ns_;
  std::optional<records::MemoryTraffic> traffic_at_start_;
  Interval open_;
};

}  // namespace jvmscope::analysis
