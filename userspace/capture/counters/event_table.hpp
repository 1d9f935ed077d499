// Which event gives each measure on each CPU, and the lists that --counters takes.
#pragma once

#include <array>
#include <span>

#include "userspace/base/result.hpp"
#include "userspace/records/counts.hpp"

namespace jvmscope::capture {

inline constexpr std::array measures{
    records::measure::cycles,     records::measure::instructions,        records::measure::cache_misses,
    records::measure::tlb_misses, records::measure::local_dram,          records::measure::remote_dram,
    records::measure::l1_misses,  records::measure::hardware_prefetches, records::measure::software_prefetches,
};

/// The first so many are what `default` stands for. They fit the counters of any CPU here without taking turns.
inline constexpr size_t default_measures = 6;

struct CpuEvents {
  std::string_view pmu;  // libpfm4's name. Empty for a CPU that it does not know.

  /// In the order of `measures`, and empty where the CPU has no such event.
  std::array<std::string_view, measures.size()> events;

  /// As libpfm4 takes it.
  std::string event(size_t measure) const;
};

std::span<const CpuEvents> event_table();

/// The row for the CPU that this runs on.
const CpuEvents& events_of_this_cpu();

/// Each item is `default`, `all`, a measure, an event of libpfm4's, or `NAME=EVENT`. An event that does not exist is an
/// error, and a measure that the CPU lacks has a `problem`.
Result<std::vector<records::Counter>> choose_counters(const std::vector<std::string>& items, const CpuEvents& cpu);

}  // namespace jvmscope::capture
