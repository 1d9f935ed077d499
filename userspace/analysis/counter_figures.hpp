// What counts say once they are scaled and set against each other, and the counts of a JVM's pauses added up.
#pragma once

#include <map>

#include "userspace/records/counts.hpp"
#include "userspace/records/record.pb.h"

namespace jvmscope::analysis {

/// Each figure is unknown if a counter that it needs was not asked for, is unavailable, or never had the hardware.
class CounterFigures {
 public:
  CounterFigures(const records::Counters& counters, const records::CountList& counts)
      : counters_(counters), counts_(counts) {}

  std::optional<double> count(std::string_view name) const;
  std::optional<double> instructions_per_cycle() const;
  std::optional<double> per_thousand_instructions(std::string_view name) const;

  /// A cache line for each load from DRAM, or else for each miss of the last cache. Prefetches and writes are not in
  /// it.
  std::optional<double> dram_bytes() const;
  std::optional<double> remote_share() const;

  /// The least part of the time for which any of the counters ran. Below 1, counts are scaled estimates.
  std::optional<double> coverage() const;

 private:
  const records::Counters& counters_;
  const records::CountList& counts_;
};

/// The counts of one part of a pause or of one thread in it, or the sum of many.
struct CountedPart {
  std::string name;
  int32_t tid = 0;  // For a thread.
  int32_t depth = 0;
  int64_t times = 0;
  int64_t total_ns = 0;
  records::CountList counts{};
};

struct CountedPause {
  CountedPart whole;
  std::vector<CountedPart> phases;  // With the card scan, if that was timed.
  std::vector<CountedPart> threads;
};

/// Nothing if no thread of the pause has counts.
std::optional<CountedPause> counted_parts_of(const records::Pause& pause);

/// Takes the records of one JVM.
class PauseCounterTotals {
 public:
  void add(const records::Record& record);

  /// Each kind of pause, followed by its phases.
  std::vector<CountedPart> by_phase() const;
  std::vector<CountedPart> by_thread() const;

  /// What the host's memory controllers moved, and in how long.
  std::optional<std::pair<records::MemoryTraffic, int64_t>> memory_traffic() const;

 private:
  std::map<std::string, std::vector<CountedPart>> kinds_;
  std::vector<CountedPart> threads_;
  std::optional<std::pair<records::MemoryTraffic, int64_t>> first_traffic_;
  std::pair<records::MemoryTraffic, int64_t> last_traffic_;
};

}  // namespace jvmscope::analysis
