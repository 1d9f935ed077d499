// The terminal in full-screen mode. This is the only user of ncurses, whose macros clash with much.
#pragma once

#include <optional>
#include <string_view>

namespace jvmscope::render {

/// A key that is not a character. Each lies past the end of Unicode.
enum Key : char32_t {
  key_up = 0x110000,
  key_down,
  key_left,
  key_right,
  key_page_up,
  key_page_down,
  key_home,
  key_end,
  key_enter,
  key_escape,
  key_backspace,
  key_resize,
  key_f1,  // The others follow.
};

constexpr char32_t function_key(int number) {
  return key_f1 + number - 1;
}

enum class Style { plain, bold, faint, busy, trouble, bar, highlight };

class Terminal {
 public:
  /// Whether there is a keyboard, and a terminal that can place its cursor.
  static bool is_usable();

  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  int width() const;
  int height() const;

  /// Nothing if no key is pressed within the time.
  std::optional<char32_t> read_key(int wait_ms = 0);

  void begin_frame();
  void end_frame();

  /// Draws any text safely, cut at the right edge. Returns the column after it.
  int draw(int row, int column, std::string_view text, Style style = Style::plain);
  void fill_row(int row, Style style);

 private:
  bool colour_ = false;
};

}  // namespace jvmscope::render
