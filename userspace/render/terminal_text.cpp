#include "userspace/render/terminal_text.hpp"

#include <fmt/core.h>
#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>

#include <algorithm>
#include <cstdlib>

namespace jvmscope::render {
namespace {

struct Character {
  ucs4_t code = 0;
  size_t size = 0;
};

Character first_of(std::string_view utf8) {
  Character character;
  character.size = u8_mbtouc(&character.code, reinterpret_cast<const uint8_t*>(utf8.data()), utf8.size());
  return character;
}

bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

int width_of(ucs4_t code) {
  return std::max(uc_width(code, "UTF-8"), 0);
}

}  // namespace

std::string printable(std::string_view utf8) {
  if (is_plain(utf8)) return std::string(utf8);
  std::string text;
  while (!utf8.empty()) {
    const auto [code, size] = first_of(utf8);
    if (uc_is_cntrl(code) || uc_is_property_bidi_control(code)) {
      text += fmt::format("\\u{:04x}", code);
    } else {
      text += code == 0xFFFD ? "\uFFFD" : utf8.substr(0, size);
    }
    utf8.remove_prefix(size);
  }
  return text;
}

int display_width(std::string_view utf8) {
  if (is_plain(utf8)) return static_cast<int>(utf8.size());
  return u8_width(reinterpret_cast<const uint8_t*>(utf8.data()), utf8.size(), "UTF-8");
}

std::string_view clip_to_width(std::string_view utf8, int width) {
  size_t kept = 0;
  while (kept < utf8.size()) {
    const auto [code, size] = first_of(utf8.substr(kept));
    width -= width_of(code);
    if (width < 0) break;
    kept += size;
  }
  return utf8.substr(0, kept);
}

bool colour_is_wanted() {
  const char* no_colour = std::getenv("NO_COLOR");
  return no_colour == nullptr || *no_colour == '\0';
}

}  // namespace jvmscope::render
