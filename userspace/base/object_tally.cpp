#include "userspace/base/object_tally.hpp"

#include <algorithm>

namespace jvmscope {

bool LengthCounts::add_new_or_long(uint32_t length, int64_t count) {
  if (length < short_lengths) {
    short_.resize(length + 1);
    short_[length] = count;
    return true;
  }
  if (long_.size() == max_long_lengths && !long_.contains(length)) return false;
  long_[length] += count;
  return true;
}

void LengthCounts::merge(const LengthCounts& other) {
  other.for_each([this](uint32_t length, int64_t count) { add(length, count); });
}

void LengthCounts::clear() {
  short_.clear();
  long_.clear();
}

std::vector<std::pair<uint32_t, int64_t>> LengthCounts::commonest(size_t limit) const {
  std::vector<std::pair<uint32_t, int64_t>> all;
  for_each([&](uint32_t length, int64_t count) { all.emplace_back(length, count); });
  // Of two that are as frequent, the longer accounts for more bytes.
  std::ranges::sort(all, std::greater(), [](const auto& entry) { return std::pair(entry.second, entry.first); });
  all.resize(std::min(all.size(), limit));
  return all;
}

void ObjectTally::merge(const ObjectTally& other) {
  count += other.count;
  bytes += other.bytes;
  doubtful_bytes += other.doubtful_bytes;
  lengths.merge(other.lengths);
}

}  // namespace jvmscope
