// UNSIGNED5, the variable-length coding of HotSpot's field tables and debug information.
#pragma once

#include <cstdint>
#include <span>

#include "userspace/base/result.hpp"

namespace jvmscope::symbolizer {

class Unsigned5Reader {
 public:
  /// Since JDK 20 the coding has no zero byte: every byte is stored one higher.
  Unsigned5Reader(std::span<const uint8_t> bytes, bool excludes_zero) : bytes_(bytes), bias_(excludes_zero ? 1 : 0) {}

  /// A number has up to five bytes, each worth 64 times the one before. A byte below 192 is its last.
  Result<uint32_t> next() {
    uint32_t value = 0;
    for (unsigned i = 0; i < 5; ++i) {
      if (bytes_.empty() || bytes_.front() < bias_) return fail("an UNSIGNED5 stream ends within a number");
      const uint32_t byte = bytes_.front();
      bytes_ = bytes_.subspan(1);
      value += (byte - bias_) << (6 * i);
      if (byte < 192) break;
    }
    return value;
  }

  /// Some streams have plain bytes between their numbers.
  Result<uint8_t> next_byte() {
    if (bytes_.empty()) return fail("an UNSIGNED5 stream ends early");
    return std::exchange(bytes_, bytes_.subspan(1)).front();
  }

 private:
  std::span<const uint8_t> bytes_;
  uint32_t bias_;
};

}  // namespace jvmscope::symbolizer
