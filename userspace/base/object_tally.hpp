// The count of one class's objects, as the readers of heaps and of heap dumps both keep it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace jvmscope {

/// How many arrays had each length.
class LengthCounts {
 public:
  /// Short lengths are always kept. Of the others, the first so many that differ.
  static constexpr uint32_t short_lengths = 256;
  static constexpr size_t max_long_lengths = 4096;

  /// False if there is no room for this length.
  bool add(uint32_t length, int64_t count = 1) {
    if (length >= short_.size()) return add_new_or_long(length, count);
    short_[length] += count;
    return true;
  }

  void merge(const LengthCounts& other);
  void clear();

  /// Calls `visit(length, count)` for each length that occurred, the shortest first.
  template <class Visit>
  void for_each(Visit visit) const {
    for (uint32_t length = 0; length < short_.size(); ++length) {
      if (short_[length] != 0) visit(length, short_[length]);
    }
    for (const auto& [length, count] : long_) {
      if (count != 0) visit(length, count);
    }
  }

  /// The most frequent lengths with their counts, the most frequent first.
  std::vector<std::pair<uint32_t, int64_t>> commonest(size_t limit) const;

 private:
  bool add_new_or_long(uint32_t length, int64_t count);

  std::vector<int64_t> short_;
  std::map<uint32_t, int64_t> long_;
};

struct ObjectTally {
  int64_t count = 0;
  int64_t bytes = 0;
  int64_t doubtful_bytes = 0;  // The part of `bytes` that may be the JVM's fillers, or is otherwise a guess.
  LengthCounts lengths;

  void merge(const ObjectTally& other);
};

/// `alignment` is a power of two.
constexpr uint64_t align_up(uint64_t size, uint64_t alignment) {
  return (size + alignment - 1) & ~(alignment - 1);
}

}  // namespace jvmscope
