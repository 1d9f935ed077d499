// Puts the records of one JVM on an axis that starts at 0 and never goes back, whatever clock its source has.
#pragma once

#include <optional>

#include "userspace/analysis/pause_statistics.hpp"

namespace jvmscope::analysis {

class RunClock {
 public:
  /// The place of the next record. Runs whose logs all start at 0 follow one another, and without any stamps, each
  /// pause is a second after the last.
  int64_t place(const records::Record& record) {
    if (!started_ && record.has_description()) {
      origin_ = {record.time_ns(), record.description().clock(), record.description().utc_offset_s()};
      zero_ns_ = record.time_ns();
      started_ = true;
    }
    if (!started_) return 0;
    if (origin_.clock == records::Process::NONE) return now_ns_ += record.has_pause() ? 1'000'000'000 : 0;
    int64_t time_ns = record.time_ns();
    add_saturating(time_ns, -zero_ns_);
    if (time_ns < now_ns_ && record.has_description() && record.process().pid() == 0)
      zero_ns_ = record.time_ns() - now_ns_;
    // Stacks come even from after the stretch that was asked for, so they do not lengthen the axis.
    if (record.has_dictionary() || record.has_samples()) return std::clamp<int64_t>(time_ns, 0, longest_ns);
    return now_ns_ = std::clamp(time_ns, now_ns_, longest_ns);
  }

  const ClockTime& origin() const { return origin_; }
  int64_t now_ns() const { return now_ns_; }

 private:
  static constexpr int64_t longest_ns = int64_t{1} << 61;

  ClockTime origin_;
  bool started_ = false;
  int64_t zero_ns_ = 0;
  int64_t now_ns_ = 0;
};

}  // namespace jvmscope::analysis
