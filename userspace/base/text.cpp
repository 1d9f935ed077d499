#include "userspace/base/text.hpp"

#include <unistr.h>

#include <array>

namespace jvmscope {
namespace {

template <class Unit>
std::string transcode(const Unit* units, size_t count, int (*decode)(ucs4_t*, const Unit*, size_t)) {
  std::string text;
  for (size_t i = 0; i < count;) {
    ucs4_t character = 0;
    i += decode(&character, units + i, count - i);
    std::array<uint8_t, 4> bytes;
    text.append(bytes.begin(), bytes.begin() + u8_uctomb(bytes.data(), character, bytes.size()));
  }
  return text;
}

}  // namespace

std::string valid_utf8(std::string_view bytes) {
  return transcode(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), u8_mbtouc);
}

std::string from_utf16(std::u16string_view units) {
  return transcode(reinterpret_cast<const uint16_t*>(units.data()), units.size(), u16_mbtouc);
}

}  // namespace jvmscope
