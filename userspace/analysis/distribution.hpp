// Durations in bounded memory, however many: their count, total, maximum and percentiles.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "userspace/base/ids.hpp"

namespace jvmscope::analysis {

/// Adds without wrapping around, whatever figures a file claims.
inline void add_saturating(int64_t& sum, int64_t more) {
  if (__builtin_add_overflow(sum, more, &sum)) sum = more > 0 ? INT64_MAX : INT64_MIN;
}

class Distribution {
 public:
  void add(Duration duration) {
    const int64_t value = std::max<int64_t>(duration.count(), 0);
    const int shift = std::max(static_cast<int>(std::bit_width(static_cast<uint64_t>(value))) - precision_bits - 1, 0);
    const int64_t index = (int64_t{shift} << precision_bits) + (value >> shift);
    Bucket& bucket = bucket_at(index);
    ++bucket.count;
    bucket.largest = std::max(bucket.largest, value);
    ++count_;
    add_saturating(total_, value);
    max_ = std::max(max_, value);
  }
  void merge(const Distribution& other);

  int64_t count() const { return count_; }
  Duration total() const { return Duration(total_); }
  Duration max() const { return Duration(max_); }
  Duration mean() const { return Duration(count_ == 0 ? 0 : total_ / count_); }

  /// A duration that was added, and that `percent` of them do not exceed. It is less than 0.8% above the smallest such.
  Duration percentile(int percent) const;

 private:
  static constexpr int precision_bits = 7;

  struct Bucket {
    int64_t count = 0;
    int64_t largest = 0;
  };

  Bucket& bucket_at(int64_t index) {
    std::vector<Bucket>& octave = octaves_[index >> precision_bits];
    if (octave.empty()) octave.resize(1 << precision_bits);
    return octave[index & ((1 << precision_bits) - 1)];
  }

  std::array<std::vector<Bucket>, 64 - precision_bits> octaves_;
  int64_t count_ = 0;
  int64_t total_ = 0;
  int64_t max_ = 0;
};

}  // namespace jvmscope::analysis
