#include "userspace/render/terminal.hpp"

#define NCURSES_NOMACROS
#include <ncurses.h>
#include <unistd.h>

#include <array>
#include <clocale>

#include "userspace/render/terminal_text.hpp"

// From term.h, which also defines a macro for every capability of a terminal, `key_up` among them.
extern "C" int setupterm(const char*, int, int*);

namespace jvmscope::render {
namespace {

struct Look {
  attr_t attributes;
  short foreground;
  short background;
  attr_t without_colour;
};

// In the order of Style.
constexpr std::array looks{
    Look{A_NORMAL, -1, -1, A_NORMAL},
    Look{A_BOLD, -1, -1, A_BOLD},
    Look{A_DIM, -1, -1, A_DIM},
    Look{A_NORMAL, COLOR_GREEN, -1, A_NORMAL},
    Look{A_BOLD, COLOR_RED, -1, A_BOLD},
    Look{A_NORMAL, COLOR_BLACK, COLOR_GREEN, A_REVERSE},
    Look{A_NORMAL, COLOR_BLACK, COLOR_CYAN, A_REVERSE | A_BOLD},
};

constexpr std::array<std::pair<wint_t, Key>, 11> special_keys{{
    {KEY_UP, key_up},
    {KEY_DOWN, key_down},
    {KEY_LEFT, key_left},
    {KEY_RIGHT, key_right},
    {KEY_PPAGE, key_page_up},
    {KEY_NPAGE, key_page_down},
    {KEY_HOME, key_home},
    {KEY_END, key_end},
    {KEY_ENTER, key_enter},
    {KEY_BACKSPACE, key_backspace},
    {KEY_RESIZE, key_resize},
}};

}  // namespace

bool Terminal::is_usable() {
  int problem = 0;
  return isatty(STDIN_FILENO) != 0 && setupterm(nullptr, STDOUT_FILENO, &problem) == OK && tigetstr("cup") != nullptr;
}

Terminal::Terminal() {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  initscr();
  cbreak();
  noecho();
  keypad(stdscr, true);
  curs_set(0);
  set_escdelay(25);
  colour_ = has_colors() && colour_is_wanted();
  if (!colour_) return;
  start_color();
  use_default_colors();
  for (size_t i = 1; i < looks.size(); ++i) init_pair(static_cast<short>(i), looks[i].foreground, looks[i].background);
}

Terminal::~Terminal() {
  endwin();
}

int Terminal::width() const {
  return COLS;
}
int Terminal::height() const {
  return LINES;
}

std::optional<char32_t> Terminal::read_key(int wait_ms) {
  timeout(wait_ms);
  wint_t key = 0;
  const int kind = get_wch(&key);
  if (kind == ERR) return std::nullopt;
  if (kind == OK) {
    if (key == '\n' || key == '\r') return key_enter;
    if (key == '\b' || key == 0x7F) return key_backspace;
    if (key == 0x1B) return key_escape;
    return key;
  }
  if (key >= KEY_F(1) && key <= KEY_F(12)) return function_key(static_cast<int>(key) - KEY_F0);
  for (const auto& [code, special] : special_keys) {
    if (code == key) return special;
  }
  return key_resize;  // Any other key only redraws, as that one does.
}

void Terminal::begin_frame() {
  erase();
}
void Terminal::end_frame() {
  refresh();
}

int Terminal::draw(int row, int column, std::string_view text, Style style) {
  const std::string safe = printable(text);
  const std::string_view shown = clip_to_width(safe, width() - column);
  const auto index = static_cast<int>(style);
  attrset(static_cast<int>(colour_ ? looks.at(index).attributes | COLOR_PAIR(index) : looks.at(index).without_colour));
  mvaddnstr(row, column, shown.data(), static_cast<int>(shown.size()));
  return column + display_width(shown);
}

void Terminal::fill_row(int row, Style style) {
  draw(row, 0, std::string(width(), ' '), style);
}

}  // namespace jvmscope::render
