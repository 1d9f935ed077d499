// The kernel side tells time by CLOCK_MONOTONIC, and records by the calendar.
#pragma once

#include <ctime>

#include "userspace/base/ids.hpp"

namespace jvmscope::capture {

inline int64_t read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return (std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec)).count();
}

inline int64_t monotonic_ns() {
  return read_clock(CLOCK_MONOTONIC);
}

/// The offsets are taken once, so a step of the system's clock cannot reorder records or stretch an interval.
class Calendar {
 public:
  int64_t from_monotonic(int64_t time_ns) const { return time_ns + monotonic_offset_; }
  int64_t from_boot(Duration time) const { return time.count() + boot_offset_; }

 private:
  int64_t monotonic_offset_ = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC);
  int64_t boot_offset_ = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME);
};

}  // namespace jvmscope::capture
