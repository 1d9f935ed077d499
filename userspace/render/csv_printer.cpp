#include <fmt/format.h>

#include <utility>

#include "userspace/render/printer.hpp"
#include "userspace/render/terminal_text.hpp"
#include "userspace/view/units.hpp"

namespace jvmscope::render {
namespace {

void append_text(std::string_view raw, std::string& out) {
  // A spreadsheet would run a cell that starts like a formula, and CSV is read on terminals too.
  std::string text = printable(raw);
  const size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos)
    text.insert(0, 1, '\'');

  if (text.find_first_of("\",;") == std::string::npos) {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

void append_cell(const view::Cell& cell, std::string& out) {
  if (const auto number = view::plain_number(cell)) {
    out += fmt::format_int(*number).c_str();
  } else if (const auto* flag = std::get_if<bool>(&cell)) {
    out += *flag ? "true" : "false";
  } else if (const auto* real = std::get_if<double>(&cell)) {
    out += fmt::to_string(*real);
  } else if (!std::holds_alternative<view::Unknown>(cell)) {
    append_text(view::format_cell(cell), out);
  }
}

class CsvPrinter final : public Printer {
 public:
  explicit CsvPrinter(std::string_view type) : type_(type) {}

  bool print(const view::Table& table, std::string& out) override {
    if (table.type() != type_) return false;
    const auto append_line = [&](const auto& append_column) {
      for (size_t index = 0; index < table.columns().size(); ++index) {
        const view::Column& column = *table.columns()[index];
        if (column.key.empty() || column.place == view::Column::Place::json_only) continue;
        append_column(index);
        out += ',';
      }
      out.back() = '\n';
    };
    if (!std::exchange(has_header_, true)) append_line([&](size_t column) { out += table.columns()[column]->key; });
    for (size_t row = 0; row < table.size(); ++row) {
      append_line([&](size_t column) { append_cell(table.cell(row, column), out); });
    }
    return true;
  }

 private:
  std::string type_;
  bool has_header_ = false;
};

}  // namespace

std::unique_ptr<Printer> csv_printer(std::string_view type) {
  return std::make_unique<CsvPrinter>(type);
}

}  // namespace jvmscope::render
