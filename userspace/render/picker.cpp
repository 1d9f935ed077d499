#include "userspace/render/picker.hpp"

#include "userspace/render/cursor.hpp"
#include "userspace/render/text_printer.hpp"

namespace jvmscope::render {

std::optional<size_t> pick_row(const view::Table& table) {
  constexpr int first_row = 3;
  const std::vector<std::string> lines = text_lines(table);
  Terminal terminal;
  Cursor cursor;
  while (true) {
    const int page = terminal.height() - first_row;
    cursor.fit(table.size(), page);
    terminal.begin_frame();
    terminal.draw(0, 0, "Which JVM? Up and Down move, Enter chooses, q quits.", Style::bold);
    terminal.fill_row(first_row - 1, Style::bar);
    terminal.draw(first_row - 1, 0, lines.front(), Style::bar);
    for (int row = cursor.top; row < std::min(cursor.top + page, static_cast<int>(table.size())); ++row) {
      terminal.draw(first_row + row - cursor.top, 0, lines[row + 1],
                    row == cursor.row ? Style::highlight : Style::plain);
    }
    terminal.end_frame();

    const char32_t key = terminal.read_key(-1).value_or(key_escape);
    if (key == key_enter) return cursor.row;
    if (key == 'q' || key == key_escape) return std::nullopt;
    cursor.move(key, page);
  }
}

}  // namespace jvmscope::render
