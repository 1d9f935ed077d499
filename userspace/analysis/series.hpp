// A quantity over the time of a run, in bounded memory: enough to draw it, and to tell whether it keeps growing.
#pragma once

#include <optional>
#include <vector>

#include "userspace/base/ids.hpp"

namespace jvmscope::analysis {

/// Growth that holds over a series and has not levelled off. The figures are for its later half.
struct Growth {
  int64_t from;
  int64_t to;
  Duration span;
  Duration end;
  double per_second;
};

class Series {
 public:
  struct Slot {
    int64_t low = INT64_MAX;
    int64_t high = INT64_MIN;
    Duration low_time{};

    bool empty() const { return low > high; }
  };

  /// `time` is since the start of the run. The slots double in width whenever it passes the last.
  void add(Duration time, int64_t value) {
    while (static_cast<uint64_t>(time.count()) >> shift_ >= slots_.size()) widen();
    Slot& slot = slots_[static_cast<uint64_t>(time.count()) >> shift_];
    if (value < slot.low) slot = {value, slot.high, time};
    slot.high = std::max(slot.high, value);
    last_ = value;
    ++count_;
  }

  int64_t count() const { return count_; }
  std::optional<int64_t> last() const { return last_; }

  /// The time from 0 to `length` in `count` equal slots.
  std::vector<Slot> resample(Duration length, size_t count) const;

  /// The median of the last three lows: where the series stands, whatever one odd sample says.
  std::optional<int64_t> level() const;

  /// Judges the lows, by their ranks and median slopes, so that neither outliers nor a warm-up count as growth.
  std::optional<Growth> growth() const;

 private:
  void widen();
  std::vector<Slot> filled() const;

  std::vector<Slot> slots_ = std::vector<Slot>(256);
  int shift_ = 16;
  int64_t count_ = 0;
  std::optional<int64_t> last_;
};

}  // namespace jvmscope::analysis
