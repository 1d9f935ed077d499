#include "userspace/render/top_screen.hpp"

#include <unistr.h>

#include "userspace/render/picker.hpp"
#include "userspace/render/terminal_text.hpp"
#include "userspace/render/text_printer.hpp"
#include "userspace/render/top_header.hpp"

namespace jvmscope::render {
namespace {

using view::Column;
using view::Table;

std::vector<std::string> help_lines() {
  std::vector<std::string> lines{
      "Keys:",
      "  Up Down PgUp PgDn Home End   move",
      "  F6 > <                       sort by the next or the previous column",
      "  P M N L                      sort by CPU, allocation, thread id or lock time",
      "  I                            invert the order",
      "  F4 / \\                       filter by name; Esc clears it",
      "  F5 t                         fold threads by pool, or list them all",
      "  Enter                        the selected thread's stack, live",
      "  Right Left + - Enter         open or close the selected pool",
      "  F7 g                         list the recent pauses; Enter on one opens it",
      "  Z Space                      pause the display; capture goes on",
      "  j                            the next JVM, if several are followed",
      "  F1 h ?                       this help",
      "  F10 q                        quit, and print a summary",
      "",
  };
  std::ranges::move(describe_columns(view::thread_columns()), std::back_inserter(lines));
  return lines;
}

Style style_of(const view::Cell& cell, const Column& column) {
  const auto* share = std::get_if<view::Share>(&cell);
  if (share == nullptr) return Style::plain;
  if (share->value == 0) return Style::faint;
  if (share->value * 10 < share->whole || column.tone == Column::Tone::plain) return Style::plain;
  return column.tone == Column::Tone::busy ? Style::busy : Style::trouble;
}

/// On a narrow terminal the columns that say least give way to the names.
std::vector<size_t> fitting_columns(const Table& table, int width, std::string_view sorted_by) {
  constexpr int room_for_names = 30;
  std::vector<size_t> shown;
  for (size_t index = 0; index < table.columns().size(); ++index) {
    const Column& column = *table.columns()[index];
    if (column.heading.empty()) continue;
    shown.push_back(index);
    width -= column.width + 1;
  }
  const auto has_time = [&](size_t index) {
    for (size_t row = 0; row < table.size(); ++row) {
      const view::Cell cell = table.cell(row, index);
      if (const auto* share = std::get_if<view::Share>(&cell); share != nullptr && share->value * 100 > share->whole)
        return true;
    }
    return false;
  };
  for (const std::string_view heading : {"KIND", "DFL", "IO", "THR", "TID"}) {
    const auto spare = std::ranges::find(shown, heading, [&](size_t index) { return table.columns()[index]->heading; });
    if (width >= room_for_names || heading == sorted_by || has_time(*spare)) continue;
    width += table.columns()[*spare]->width + 1;
    shown.erase(spare);
  }
  return shown;
}

}  // namespace

bool TopScreen::update() {
  bool pressed = false;
  while (const auto key = terminal_.read_key()) {
    if (!press(*key)) return false;
    pressed = true;
  }
  const bool changed = std::exchange(drawn_version_, board_.version()) != board_.version();
  if (changed && page_ && page_->refresh && !board_.is_frozen()) page_->lines = page_->refresh();
  if (changed || pressed) draw();
  return true;
}

bool TopScreen::press(char32_t key) {
  view::ThreadListing& listing = board_.listing;
  if (key == key_resize) return true;
  if (page_) {
    // A page scrolls with every step, so its cursor is its top line.
    if (!page_->cursor.move(key, terminal_.height() - 1)) page_.reset();
    return true;
  }
  if (pauses_) {
    press_in_pauses(key);
    return true;
  }
  if (cursor_.move(key, list_height())) return true;
  if (editing_filter_) {
    edit_filter(key);
    return true;
  }
  switch (key) {
    case 'q':
    case function_key(10):
      return false;
    case 'h':
    case '?':
    case function_key(1):
      page_ = Page{help_lines()};
      break;
    case '/':
    case '\\':
    case function_key(3):
    case function_key(4):
      editing_filter_ = true;
      break;
    case key_escape:
      listing.filter.clear();
      break;
    case 't':
    case function_key(5):
      listing.fold_pools = !listing.fold_pools;
      break;
    case '>':
    case '<':
    case function_key(6):
      board_.move_sort(key == '<' ? -1 : 1);
      break;
    case 'P':
    case 'M':
    case 'N':
    case 'L':
      listing.sort = key == 'P' ? "CPU" : key == 'M' ? "ALLOC" : key == 'N' ? "TID" : "LCK";
      break;
    case 'I':
      listing.reversed = !listing.reversed;
      break;
    case 'Z':
    case 'z':
    case ' ':
      board_.toggle_frozen();
      break;
    case 'g':
    case function_key(7):
      open_pauses();
      break;
    case 'j':
      board_.next_jvm();
      break;
    case '+':
    case '-':
    case key_right:
    case key_left:
      set_pool_open(key == '+' || key == key_right);
      break;
    case key_enter:
      if (!show_stack()) set_pool_open(std::nullopt);
      break;
    default:
      break;
  }
  return true;
}

void TopScreen::open_pauses() {
  std::vector<view::GcEvent> events = board_.pauses();
  pauses_ = {text_lines(view::pause_list(events)), {}};
  for (view::GcEvent& event : events) {
    event.drawn = true;
    pauses_->pages.push_back(text_lines(view::event_table(std::move(event))));
  }
}

void TopScreen::press_in_pauses(char32_t key) {
  if (pauses_->cursor.move(key, list_height())) return;
  pauses_->cursor.fit(pauses_->pages.size(), list_height());
  if (key == key_enter && !pauses_->pages.empty()) {
    page_ = Page{pauses_->pages[pauses_->cursor.row]};
  } else {
    pauses_.reset();
  }
}

void TopScreen::edit_filter(char32_t key) {
  std::string& filter = board_.listing.filter;
  if (key == key_escape) filter.clear();
  if (key == key_escape || key == key_enter) editing_filter_ = false;
  if (key == key_backspace) filter.resize(clip_to_width(filter, display_width(filter) - 1).size());
  if (key >= ' ' && key < key_up) {
    std::array<uint8_t, 4> bytes{};
    filter.append(bytes.begin(), bytes.begin() + std::max(u8_uctomb(bytes.data(), key, bytes.size()), 0));
  }
}

// False unless a thread is selected.
bool TopScreen::show_stack() {
  const std::vector<view::ThreadRow> rows = board_.rows();
  cursor_.fit(rows.size(), list_height());
  if (rows.empty() || rows[cursor_.row].thread == nullptr) return false;
  const auto read = std::bind_front(read_stack_, board_.jvm()->pid, rows[cursor_.row].thread->identity->tid());
  page_ = Page{read(), {}, read};
  return true;
}

// Without `open`, it toggles.
void TopScreen::set_pool_open(std::optional<bool> open) {
  const std::vector<view::ThreadRow> rows = board_.rows();
  cursor_.fit(rows.size(), list_height());
  if (rows.empty() || !rows[cursor_.row].pool) return;
  std::set<std::string>& pools = board_.listing.open_pools;
  const std::string& name = rows[cursor_.row].pool->name;
  if (open.value_or(!pools.contains(name))) {
    pools.insert(name);
    return;
  }
  pools.erase(name);
  while (rows[cursor_.row].thread != nullptr) --cursor_.row;
}

int TopScreen::list_height() const {
  return terminal_.height() - top_header_height - 2;
}

void TopScreen::draw() {
  terminal_.begin_frame();
  if (page_) {
    draw_page(*page_);
  } else {
    draw_top_header(terminal_, board_);
    pauses_ ? draw_pauses() : draw_threads();
  }
  draw_keys();
  terminal_.end_frame();
}

void TopScreen::draw_threads() {
  std::vector<view::ThreadRow> rows = board_.rows();
  cursor_.fit(rows.size(), list_height());
  rows.erase(rows.begin(), rows.begin() + cursor_.top);
  const Table table = view::thread_table(std::move(rows), std::max(list_height(), 0));
  const std::vector<size_t> shown = fitting_columns(table, terminal_.width(), board_.listing.sort);

  terminal_.fill_row(top_header_height, Style::bar);
  int x = 0;
  for (const size_t index : shown) {
    const Column& column = *table.columns()[index];
    const Style style = column.heading == board_.listing.sort ? Style::highlight : Style::bar;
    x = terminal_.draw(top_header_height, x, pad(column.heading, column.width, column.place), style) + 1;
  }
  for (size_t row = 0; row < table.size(); ++row) {
    const int y = top_header_height + 1 + static_cast<int>(row);
    const bool selected = std::cmp_equal(row, cursor_.row - cursor_.top);
    if (selected) terminal_.fill_row(y, Style::highlight);
    x = 0;
    for (const size_t index : shown) {
      const Column& column = *table.columns()[index];
      const view::Cell cell = table.cell(row, index);
      const std::string text = pad(printable(view::format_cell(cell)), column.width, column.place);
      x = terminal_.draw(y, x, text, selected ? Style::highlight : style_of(cell, column)) + 1;
    }
  }
}

void TopScreen::draw_pauses() {
  draw_list(terminal_, top_header_height, list_height(), pauses_->lines, pauses_->cursor);
}

void TopScreen::draw_page(Page& page) {
  const int height = terminal_.height() - 1;
  const int count = static_cast<int>(page.lines.size());
  page.cursor.fit(std::max(count - height + 1, 1), 1);
  for (int y = 0; y < height && page.cursor.row + y < count; ++y) terminal_.draw(y, 0, page.lines[page.cursor.row + y]);
}

void TopScreen::draw_keys() {
  const int y = terminal_.height() - 1;
  int x = 0;
  const auto offer = [&](std::string_view key, std::string_view action) {
    x = terminal_.draw(y, terminal_.draw(y, x, key, Style::bold), action, Style::highlight) + 1;
  };
  if (page_) {
    offer("Up Down", "Scroll");
    offer("Esc", "Back");
  } else if (pauses_) {
    offer("Enter", "Open");
    offer("Esc", "Back");
  } else if (editing_filter_) {
    offer("Enter", "Done");
    offer("Esc", "Clear");
    terminal_.draw(y, x, "Filter: " + board_.listing.filter + "_");
  } else {
    offer("F1", "Help");
    offer("F4", "Filter");
    offer("F5", board_.listing.fold_pools ? "Threads" : "Pools");
    offer("F6", "Sort");
    offer("F7", "Pauses");
    offer("Z", board_.is_frozen() ? "Resume" : "Pause");
    if (board_.jvm_count() > 1) offer("j", "Next JVM");
    offer("F10", "Quit");
  }
}

}  // namespace jvmscope::render
