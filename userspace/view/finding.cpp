#include "userspace/view/finding.hpp"

namespace jvmscope::view {
namespace {

void append_wrapped(std::string_view text, std::vector<std::string>& lines) {
  constexpr size_t width = 96;
  while (text.size() > width) {
    const size_t space = text.rfind(' ', width);
    if (space == std::string_view::npos) break;
    lines.emplace_back(text.substr(0, space));
    text.remove_prefix(space + 1);
  }
  lines.emplace_back(text);
}

}  // namespace

Table finding_table(std::vector<Finding> findings) {
  using Row = const Finding&;
  static const Fields<Finding> fields{
      {{"id", ""}, [](Row row) { return row.id; }},
      {{"message", "*"}, [](Row row) { return row.message; }},
      {{"evidence", ""}, [](Row row) { return row.evidence; }},
      {{"advice", ""}, [](Row row) { return row.advice; }},
      {{"", "details", "", 0, Column::Place::below},
       [](Row row) {
         std::vector<std::string> lines;
         append_wrapped(row.evidence, lines);
         append_wrapped(row.advice, lines);
         return lines;
       }},
  };
  const bool none = findings.empty();
  Table table("finding", Layout::line, fields, std::move(findings));
  table.title = none ? "No findings" : "Findings";
  return table;
}

}  // namespace jvmscope::view
