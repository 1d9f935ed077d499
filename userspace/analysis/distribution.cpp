#include "userspace/analysis/distribution.hpp"

namespace jvmscope::analysis {

void Distribution::merge(const Distribution& other) {
  for (size_t octave = 0; octave < octaves_.size(); ++octave) {
    auto index = static_cast<int64_t>(octave << precision_bits);
    for (const Bucket& theirs : other.octaves_[octave]) {
      Bucket& ours = bucket_at(index++);
      ours = {ours.count + theirs.count, std::max(ours.largest, theirs.largest)};
    }
  }
  count_ += other.count_;
  add_saturating(total_, other.total_);
  max_ = std::max(max_, other.max_);
}

Duration Distribution::percentile(int percent) const {
  int64_t rank = std::max<int64_t>((count_ * percent + 99) / 100, 1);
  for (const auto& octave : octaves_) {
    for (const Bucket& bucket : octave) {
      rank -= bucket.count;
      if (rank <= 0) return Duration(bucket.largest);
    }
  }
  return max();
}

}  // namespace jvmscope::analysis
