// What performance counters measure, and the arithmetic on their counts.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "userspace/records/counters.pb.h"

namespace jvmscope::records {

/// The names of the counters that mean the same on every CPU.
namespace measure {
inline constexpr std::string_view cycles = "cycles";
inline constexpr std::string_view instructions = "instructions";
inline constexpr std::string_view cache_misses = "cache-misses";  // Of the last level.
inline constexpr std::string_view tlb_misses = "tlb-misses";
inline constexpr std::string_view local_dram = "local-dram";
inline constexpr std::string_view remote_dram = "remote-dram";
inline constexpr std::string_view l1_misses = "l1-misses";
inline constexpr std::string_view hardware_prefetches = "hw-prefetches";
inline constexpr std::string_view software_prefetches = "sw-prefetches";
}  // namespace measure

using Counters = google::protobuf::RepeatedPtrField<Counter>;

/// What one counter saw of some stretches of running.
struct Count {
  int64_t value = 0;
  int64_t enabled_ns = 0;
  int64_t running_ns = 0;

  /// With what it missed while other events had the hardware. Nothing if it missed everything.
  std::optional<double> scaled() const;

  bool operator==(const Count&) const = default;
};

/// In the order of the process's counters. Those past the end have counted nothing.
struct CountList : std::vector<Count> {
  /// Whatever the lengths of the record's lists.
  static CountList from(const Counts& record);
  void write(Counts& record) const;

  Count of(size_t counter) const { return counter < size() ? (*this)[counter] : Count(); }

  CountList& operator+=(const CountList& other);

  /// What was added since `earlier`, and never less than nothing.
  CountList since(const CountList& earlier) const;
};

MemoryTraffic traffic_between(const MemoryTraffic& earlier, const MemoryTraffic& later);

}  // namespace jvmscope::records
