#include "userspace/render/page.hpp"

#include <ranges>

#include "userspace/render/page_json.hpp"
#include "userspace/render/text_printer.hpp"
#include "userspace/view/common_columns.hpp"
#include "userspace/view/jvm_tables.hpp"
#include "userspace/view/pause_waterfall.hpp"
#include "userspace/view/units.hpp"

#define EMBED(name, path) asm(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection")

EMBED(jvmscope_page_script, PAGE_BUNDLE "/main.js");
EMBED(jvmscope_page_style, PAGE_BUNDLE "/main.css");
EMBED(jvmscope_uplot_licence, NODE_MODULES "/uplot/LICENSE");
extern "C" const char jvmscope_page_script[], jvmscope_page_style[], jvmscope_uplot_licence[];

namespace jvmscope::render {
namespace {

using view::Column;
using view::Table;

constexpr size_t max_table_rows = 2000;

/// Its text, and then the number that it is sorted by, if it has one.
void write_cell(PageJson& json, const view::Cell& cell) {
  const auto* share = std::get_if<view::Share>(&cell);
  const auto* real = std::get_if<double>(&cell);
  const auto number = view::plain_number(cell);
  json.array([&] {
    json.text(view::format_cell(cell) + (share != nullptr && share->whole > 0 ? "%" : ""));
    if (share != nullptr) {
      json.real(static_cast<double>(share->value) / static_cast<double>(std::max<int64_t>(share->whole, 1)));
    } else if (real != nullptr) {
      json.real(*real);
    } else if (number) {
      json.number(*number);
    }
  });
}

void write_table(PageJson& json, const Table& table) {
  const std::vector<size_t> columns = shown_columns(table, false);
  json.key("title").text(table.title);
  json.key("footer").text(table.footer);
  json.key("isFacts").flag(table.layout() == view::Layout::facts || table.layout() == view::Layout::line);
  json.key("size").number(table.size());
  json.key("columns").objects(columns, [&](size_t index) {
    const Column& column = *table.columns()[index];
    json.key("heading").text(column.heading);
    json.key("help").text(column.help);
    json.key("isText").flag(column.place == Column::Place::left);
  });
  json.key("rows").objects(std::views::iota(size_t{0}, std::min(table.size(), max_table_rows)), [&](size_t row) {
    json.key("cells").each(columns, [&](size_t column) { write_cell(json, table.cell(row, column)); });
    json.key("below").array([&] {
      for (const size_t column : shown_columns(table, true)) {
        const view::Cell cell = table.cell(row, column);
        if (const auto* lines = std::get_if<std::vector<std::string>>(&cell)) {
          for (const std::string& line : *lines) json.text(line);
        } else if (!std::holds_alternative<view::Unknown>(cell)) {
          json.text(view::format_cell(cell));
        }
      }
    });
  });
}

void write_section(PageJson& json, const view::Section& section) {
  json.key("id").text(section.id);
  json.key("title").text(section.title);
  json.key("tables").objects(section.tables, [&](const Table& table) { write_table(json, table); });
}

void write_finding(PageJson& json, const view::Finding& finding) {
  json.key("id").text(finding.id);
  json.key("message").text(finding.message.ends_with('.') ? finding.message : finding.message + '.');
  json.key("evidence").text(finding.evidence);
  json.key("advice").text(finding.advice);
}

void write_jvm(PageJson& json, const view::JvmReport& report) {
  const records::Jvm& jvm = report.history->process.jvm();
  json.key("name").text(report.name);
  json.key("pid").number(report.history->pid);
  json.key("version").text(jvm.version());
  json.key("collector").text(jvm.collector());
  json.key("limitation").text(jvm.limitation());
  json.key("findings").objects(report.findings, [&](const view::ReportFinding& finding) {
    write_finding(json, finding);
    json.key("gravity").real(finding.gravity);
    json.key("section").text(finding.section);
    if (finding.pause) json.key("pause").number(*finding.pause);
  });
  json.key("sections").objects(report.sections, [&](const view::Section& section) { write_section(json, section); });
  write_history(json, *report.history);
}

void write_report(PageJson& json, const view::Report& report) {
  json.key("title").text(report.title);
  json.key("states").objects(view::state_columns, [&](const Column& column) {
    json.key("name").text(view::state_name(static_cast<records::Microstate>(&column - view::state_columns.data())));
    json.key("heading").text(column.heading);
    json.key("help").text(column.help);
  });
  json.key("activities").each(std::views::iota(0, records::Stretch::Activity_ARRAYSIZE), [&](int activity) {
    json.text(view::activity_name(static_cast<records::Stretch::Activity>(activity)));
  });
  json.key("losses").each(report.losses, [&](const records::Loss& loss) {
    json.text(
        fmt::format("{} {}{}", loss.count(), loss.what(), loss.first().empty() ? "" : ". The first: " + loss.first()));
  });
  json.key("jvms").objects(report.jvms, [&](const view::JvmReport& jvm) { write_jvm(json, jvm); });
  if (report.flames != nullptr) json.key("flames").object([&] { write_flames(json, *report.flames); });
  if (!report.comparison) return;
  json.key("differences").object([&] {
    write_section(json, report.comparison->differences);
    json.key("findings").objects(report.comparison->findings, [&](const view::Finding& finding) {
      write_finding(json, finding);
    });
  });
}

}  // namespace

std::string html_page(const view::Report& report) {
  PageJson json;
  json.object([&] { write_report(json, report); });

  std::string page = fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>jvmscope</title>
<style>{}</style>
<body>
<noscript>This report is drawn by a script, which it holds itself. Open it in a browser that allows that.</noscript>
<script type="application/json" id="data">)",
                                 jvmscope_page_style);
  // Only a < can end the element, and in JSON one can only be inside a string.
  for (const char c : json.written()) c == '<' ? page.append("\\u003c") : page += c;
  fmt::format_to(std::back_inserter(page),
                 "</script>\n<!-- The script includes uPlot.\n{}-->\n<script>{}</script>\n</html>\n",
                 jvmscope_uplot_licence, jvmscope_page_script);
  return page;
}

}  // namespace jvmscope::render
