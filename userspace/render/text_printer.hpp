// Tables as plain text, for a terminal or a file.
#pragma once

#include "userspace/render/printer.hpp"
#include "userspace/view/units.hpp"

namespace jvmscope::render {

struct TextStyle {
  bool colour = false;
  int gap = 2;                // Between columns.
  bool fixed_widths = false;  // A long value pushes the rest of its own row along, and widens no other.
  bool blank_lines = true;    // Between tables.
  std::string (*format)(const view::Cell&) = view::format_cell;
};

std::unique_ptr<Printer> text_printer(const TextStyle& style);

/// The columns that a person is shown: those in a row, or those `below` it.
std::vector<size_t> shown_columns(const view::Table& table, bool below);

/// A table in plain text, line by line.
std::vector<std::string> text_lines(const view::Table& table);

/// Pads printable text to the width of its column.
std::string pad(std::string_view text, int width, view::Column::Place place);

/// One row of a table whose layout is `line`, without what goes below it.
std::string format_line(const view::Table& table, size_t row);

/// A line for each column that has help.
std::vector<std::string> describe_columns(const std::vector<const view::Column*>& columns);

}  // namespace jvmscope::render
