#include "userspace/render/text_printer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "userspace/render/terminal_text.hpp"

namespace jvmscope::render {
namespace {

using view::Column;
using view::Layout;
using view::Table;

bool is_unknown(const view::Cell& cell) {
  return std::holds_alternative<view::Unknown>(cell);
}

/// Outside a column, a share has no heading to say that it is a percentage.
std::string format_alone(const view::Cell& cell) {
  const std::string text = printable(view::format_cell(cell));
  return std::holds_alternative<view::Share>(cell) && text != "-" ? text + "%" : text;
}

class TextPrinter final : public Printer {
 public:
  explicit TextPrinter(const TextStyle& style) : style_(style) {}

  bool print(const Table& table, std::string& out) override {
    const bool streams = table.layout() == Layout::stream;
    // A line in the middle of a stream, such as a loss, is no reason to repeat the headings.
    const bool continues =
        streams ? stream_type_ == table.type()
                : table.layout() == Layout::aside || (table.layout() == Layout::line && !stream_type_.empty());
    if (!continues) {
      const bool under_its_line = after_line_ && table.title.empty() && !streams;
      if (style_.blank_lines && started_ && !under_its_line) out += '\n';
      stream_type_ = streams ? table.type() : "";
    }
    started_ = true;
    after_line_ = table.layout() == Layout::line;

    if (!table.title.empty()) out += emphasised(printable(table.title)) + '\n';
    if (table.layout() == Layout::line) {
      print_lines(table, out);
    } else if (table.layout() == Layout::facts) {
      print_facts(table, out);
    } else {
      print_rows(table, !continues, out);
    }
    if (!table.footer.empty()) out += printable(table.footer) + '\n';
    return true;
  }

 private:
  std::string emphasised(const std::string& text) const { return style_.colour ? "\x1b[1m" + text + "\x1b[0m" : text; }

  static void print_below(const Table& table, size_t row, std::string& out) {
    for (const size_t column : shown_columns(table, true)) {
      const view::Cell cell = table.cell(row, column);
      if (const auto* lines = std::get_if<std::vector<std::string>>(&cell)) {
        for (const std::string& line : *lines) out += (line.empty() ? "" : "    ") + printable(line) + '\n';
      } else if (!is_unknown(cell)) {
        out += "    " + format_alone(cell) + '\n';
      }
    }
  }

  static void print_lines(const Table& table, std::string& out) {
    for (size_t row = 0; row < table.size(); ++row) {
      out += format_line(table, row) + '\n';
      print_below(table, row, out);
    }
  }

  static void print_facts(const Table& table, std::string& out) {
    const std::vector<size_t> shown = shown_columns(table, false);
    size_t width = 0;
    for (const size_t column : shown) width = std::max(width, table.columns()[column]->heading.size());
    for (size_t row = 0; row < table.size(); ++row) {
      for (const size_t column : shown) {
        out += fmt::format("  {:{}}  {}\n", table.columns()[column]->heading, width,
                           format_alone(table.cell(row, column)));
      }
      print_below(table, row, out);
    }
  }

  void print_rows(const Table& table, bool with_headings, std::string& out) const {
    const std::vector<size_t> shown = shown_columns(table, false);
    const bool fixed = style_.fixed_widths || table.layout() != Layout::rows;
    std::vector<std::string> texts;  // The headings, then row after row.
    std::vector<int> widths;
    for (const size_t index : shown) {
      const Column& column = *table.columns()[index];
      widths.push_back(std::max(column.width, display_width(texts.emplace_back(column.heading))));
    }
    for (size_t row = 0; row < table.size(); ++row) {
      for (size_t i = 0; i < shown.size(); ++i) {
        const std::string& text = texts.emplace_back(printable(style_.format(table.cell(row, shown[i]))));
        const bool open_ended = i + 1 == shown.size() && table.columns()[shown[i]]->place == Column::Place::left;
        if (!fixed && !open_ended) widths[i] = std::max(widths[i], display_width(text));
      }
    }

    const auto line_at = [&](size_t first) {
      std::string line;
      for (size_t i = 0; i < shown.size(); ++i) {
        line.append(pad(texts[first + i], widths[i], table.columns()[shown[i]]->place)).append(style_.gap, ' ');
      }
      return line.erase(line.find_last_not_of(' ') + 1);
    };
    if (with_headings) out += emphasised(line_at(0)) + '\n';
    for (size_t row = 0; row < table.size(); ++row) {
      out.append(line_at((row + 1) * shown.size())).push_back('\n');
      print_below(table, row, out);
    }
  }

  TextStyle style_;
  std::string stream_type_;
  bool started_ = false;
  bool after_line_ = false;
};

}  // namespace

std::vector<size_t> shown_columns(const Table& table, bool below) {
  std::vector<size_t> shown;
  for (size_t index = 0; index < table.columns().size(); ++index) {
    const Column& column = *table.columns()[index];
    if (!column.heading.empty() && (column.place == Column::Place::below) == below) shown.push_back(index);
  }
  return shown;
}

std::unique_ptr<Printer> text_printer(const TextStyle& style) {
  return std::make_unique<TextPrinter>(style);
}

std::vector<std::string> text_lines(const Table& table) {
  std::string text;
  TextPrinter({}).print(table, text);
  std::istringstream stream(text);
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string pad(std::string_view text, int width, Column::Place place) {
  std::string padded(text);
  return padded.insert(place == Column::Place::right ? 0 : text.size(), std::max(width - display_width(text), 0), ' ');
}

std::string format_line(const Table& table, size_t row) {
  std::string line;
  for (const size_t column : shown_columns(table, false)) {
    const view::Cell cell = table.cell(row, column);
    if (is_unknown(cell)) continue;
    if (!line.empty()) line += "  ";
    // A time of day needs no label.
    if (!std::holds_alternative<view::Instant>(cell)) line.append(table.columns()[column]->heading).push_back(' ');
    line += format_alone(cell);
  }
  return line;
}

std::vector<std::string> describe_columns(const std::vector<const Column*>& columns) {
  std::vector<std::string> lines{"Columns:"};
  for (const Column* column : columns) {
    if (!column->help.empty()) lines.push_back(fmt::format("  {:8} {}", column->heading, column->help));
  }
  return lines;
}

}  // namespace jvmscope::render
