#include "userspace/render/picker.hpp"

#include "userspace/render/text_printer.hpp"

namespace jvmscope::render {

void draw_list(Terminal& terminal, int top, int height, const std::vector<std::string>& lines, Cursor& cursor) {
  const int count = static_cast<int>(lines.size()) - 1;
  cursor.fit(count, height);
  terminal.fill_row(top, Style::bar);
  terminal.draw(top, 0, lines.front(), Style::bar);
  for (int row = cursor.top; row < std::min(cursor.top + height, count); ++row) {
    terminal.draw(top + 1 + row - cursor.top, 0, lines[row + 1], row == cursor.row ? Style::highlight : Style::plain);
  }
}

std::optional<size_t> pick_row(const view::Table& table) {
  constexpr int first_row = 3;
  const std::vector<std::string> lines = text_lines(table);
  Terminal terminal;
  Cursor cursor;
  while (true) {
    const int page = terminal.height() - first_row;
    terminal.begin_frame();
    terminal.draw(0, 0, "Which JVM? Up and Down move, Enter chooses, q quits.", Style::bold);
    draw_list(terminal, first_row - 1, page, lines, cursor);
    terminal.end_frame();

    const char32_t key = terminal.read_key(-1).value_or(key_escape);
    if (key == key_enter) return cursor.row;
    if (key == 'q' || key == key_escape) return std::nullopt;
    cursor.move(key, page);
  }
}

}  // namespace jvmscope::render
