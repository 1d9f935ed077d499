// The bytes of a heap dump, through a small window that can skip what need not be read.
#pragma once

#include <bit>
#include <functional>
#include <span>
#include <vector>

#include "userspace/base/result.hpp"

namespace jvmscope::import::hprof {

/// Reads some bytes from an offset on, and says how many. 0 is the end. Offsets never go back, but may leap ahead.
using ReadAt = std::function<Result<size_t>(uint64_t offset, std::span<char> into)>;

/// `bytes` must outlive the result.
ReadAt read_from_memory(std::string_view bytes);

/// A file or pipe, which may be compressed. "-" is the standard input.
Result<ReadAt> read_from_file(const std::string& path);

template <class T>
T big_endian(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  if constexpr (sizeof value == 8) return __builtin_bswap64(value);
  if constexpr (sizeof value == 4) return __builtin_bswap32(value);
  if constexpr (sizeof value == 2) return __builtin_bswap16(value);
  return value;
}

class Input {
 public:
  static constexpr size_t max_take = size_t{1} << 16;

  explicit Input(ReadAt read) : read_(std::move(read)) {}

  uint64_t offset() const { return start_ + next_; }

  /// The next bytes, as far as they have been read.
  std::string_view ahead() const { return {window_.data() + next_, filled_ - next_}; }

  /// The next bytes, at most `max_take`, valid until the next call. Past the end they are zeros, and `ended` is true.
  const char* take(size_t size) {
    if (filled_ - next_ < size) [[unlikely]]
      fill(size);
    return &window_[std::exchange(next_, next_ + size)];
  }

  template <class T>
  T number() {
    return big_endian<T>(take(sizeof(T)));
  }

  void skip(uint64_t size) {
    if (filled_ - next_ < size) [[unlikely]]
      return leap(size);
    next_ += size;
  }

  /// Whether more was asked for than there was.
  bool ended() const { return ended_; }

  /// Why, unless it was simply the end.
  const std::string& problem() const { return problem_; }

 private:
  // Small enough to be parsed while it is still in the cache.
  static constexpr size_t window_bytes = size_t{128} << 10;
  static constexpr size_t least_read = 1024;

  void fill(size_t size);
  void leap(uint64_t size);

  ReadAt read_;
  std::vector<char> window_ = std::vector<char>(window_bytes);
  uint64_t start_ = 0;
  size_t next_ = 0;
  size_t filled_ = 0;
  size_t read_size_ = least_read;
  bool ended_ = false;
  std::string problem_;
};

}  // namespace jvmscope::import::hprof
