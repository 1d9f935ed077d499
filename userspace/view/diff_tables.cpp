#include "userspace/view/diff_tables.hpp"

#include <algorithm>
#include <numeric>

#include "userspace/view/allocation_tables.hpp"
#include "userspace/view/units.hpp"

namespace jvmscope::view {
namespace {

using analysis::Change;
using analysis::ClassDelta;
using analysis::RunDiff;
using analysis::SiteDelta;
using Place = Column::Place;

constexpr double largest_integer = 9e18;

/// A whole number stays one. Only a division by transactions gives fractions.
Cell number(double value) {
  return value == std::trunc(value) && std::abs(value) < largest_integer ? Cell(static_cast<int64_t>(value))
                                                                         : Cell(value);
}

std::string with_sign(const std::string& text, double value) {
  return value > 0 && text != "0" ? "+" + text : text;
}

std::string format_delta(double delta) {
  return with_sign(format_exactly(delta), delta);
}

std::string format_percent(double fraction) {
  return std::abs(fraction) >= 1 ? fmt::format("{:.0f}%", 100 * fraction) : fmt::format("{:.3g}%", 100 * fraction);
}

Cell relative_text(const Change& change) {
  const auto relative = change.relative();
  return relative ? Cell(with_sign(format_percent(*relative), *relative)) : Cell();
}

std::string kind_name(ClassDelta::Kind kind) {
  constexpr std::array names{"new", "vanished", "more", "fewer", "larger", "smaller", "grew", "shrank", "same"};
  return names.at(static_cast<size_t>(kind));
}

bool is_divided(const RunDiff& diff) {
  return diff.per.before != 1 || diff.per.after != 1;
}

struct Total {
  std::string key;
  std::string label;
  Change change;
  bool has_error;  // Times differ from run to run by more than one pair of runs can tell.

  std::string format(double value) const {
    if (!key.ends_with("_ns")) return format_exactly(value);
    if (value != 0 && std::abs(value) < 1e5) return fmt::format("{:.3g} us", value / 1e3);
    return format_duration(static_cast<int64_t>(std::clamp(value, -largest_integer, largest_integer)));
  }
};

Cell site_list(const ClassDelta& row) {
  using Row = const SiteDelta&;
  static const Fields<SiteDelta> fields{
      {{"bytes_before", ""}, [](Row site) { return number(site.bytes.before); }},
      {{"bytes_after", ""}, [](Row site) { return number(site.bytes.after); }},
      {{"significant", ""}, [](Row site) { return site.bytes.is_significant(); }},
      {{"frames", ""}, [](Row site) { return site.frames; }},
  };
  return std::make_shared<const Table>("", Layout::rows, fields, row.sites);
}

std::vector<std::string> site_lines(const ClassDelta& row) {
  std::vector<std::string> lines;
  for (const SiteDelta& site : row.sites) {
    const bool moved = site.bytes.is_significant();
    if (!row.bytes.is_significant() || (!moved && !lines.empty())) break;
    lines.push_back(fmt::format("    {}at {}", moved ? "~" + format_delta(site.bytes.delta()) + " " : "",
                                abridge_stack(site.frames)));
  }
  return lines;
}

}  // namespace

Table total_deltas(const RunDiff& diff) {
  std::vector<Total> rows;
  const auto add = [&](const char* key, const char* label, const std::optional<Change>& change) {
    if (change) rows.push_back({key, label, *change, &change == &diff.bytes});
  };
  add(diff.is_heap_content ? "heap_bytes" : "allocated_bytes",
      diff.is_heap_content ? "bytes in the heap" : "bytes allocated", diff.bytes);
  add("objects", "objects", diff.objects);
  add("cpu_ns", "CPU time", diff.cpu_ns);
  add("lock_ns", "waiting for locks", diff.lock_ns);
  add("pauses", "GC pauses", diff.pauses);
  add("pause_ns", "time in GC pauses", diff.pause_ns);
  add("max_pause_ns", "longest GC pause", diff.longest_pause_ns);

  using Row = const Total&;
  static const Fields<Total> fields{
      {{"name", ""}, [](Row row) { return row.key; }},
      {{"before", ""}, [](Row row) { return number(row.change.before); }},
      {{"after", ""}, [](Row row) { return number(row.change.after); }},
      {{"delta", ""}, [](Row row) { return number(row.change.delta()); }},
      {{"relative", ""}, [](Row row) { return cell_of<double>(row.change.relative()); }},
      {{"error", ""}, [](Row row) { return row.has_error ? number(row.change.error) : Cell(); }},
      {{"significant", ""}, [](Row row) { return row.has_error ? Cell(row.change.is_significant()) : Cell(); }},
      {{"", "TOTAL", "", 0, Place::left}, [](Row row) { return row.label; }},
      {{"", "BEFORE"}, [](Row row) { return row.format(row.change.before); }},
      {{"", "AFTER"}, [](Row row) { return row.format(row.change.after); }},
      {{"", "CHANGE"}, [](Row row) { return with_sign(row.format(row.change.delta()), row.change.delta()); }},
      {{"", "%"}, [](Row row) { return relative_text(row.change); }},
      {{"", " ", "", 0, Place::left},
       [](Row row) { return std::string(row.change.error > 0 && !row.change.is_significant() ? "within error" : ""); }},
  };
  Table table("total_delta", Layout::rows, fields, std::move(rows));
  if (is_divided(diff)) table.title = "For each transaction";
  return table;
}

Table class_deltas(const RunDiff& diff, size_t limit) {
  std::vector<size_t> shown(diff.classes.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::ranges::stable_sort(shown, std::greater(), [&](size_t index) {
    const Change& bytes = diff.classes[index].bytes;
    // The class that grew most is what was asked for, however much others shrank.
    return std::tuple(index == 0, bytes.is_significant(), std::abs(bytes.delta()));
  });
  shown.resize(std::min(shown.size(), limit));
  std::ranges::sort(shown);
  std::vector<ClassDelta> rows;
  rows.reserve(shown.size());
  for (const size_t index : shown) rows.push_back(diff.classes[index]);

  using Row = const ClassDelta&;
  static const auto marked = [](Row row, double delta) { return (row.exact ? "" : "~") + format_delta(delta); };
  static const Fields<ClassDelta> fields{
      {{"", "BYTES"}, [](Row row) { return marked(row, row.bytes.delta()); }},
      {{"", "%"}, [](Row row) { return relative_text(row.bytes); }},
      {{"", "COUNT"}, [](Row row) { return row.count ? Cell(marked(row, row.count->delta())) : Cell(); }},
      {{"", "CHANGE", "", 0, Place::left},
       [](Row row) { return row.bytes.is_significant() || row.exact ? kind_name(row.kind) : "within error"; }},
      {{"name", "CLASS", "", 0, Place::left}, [](Row row) { return row.name; }},
      {{"count_delta", ""}, [](Row row) { return row.count ? number(row.count->delta()) : Cell(); }},
      {{"bytes_delta", ""}, [](Row row) { return number(row.bytes.delta()); }},
      {{"change", ""}, [](Row row) { return kind_name(row.kind); }},
      {{"count_before", ""}, [](Row row) { return row.count ? number(row.count->before) : Cell(); }},
      {{"count_after", ""}, [](Row row) { return row.count ? number(row.count->after) : Cell(); }},
      {{"bytes_before", ""}, [](Row row) { return number(row.bytes.before); }},
      {{"bytes_after", ""}, [](Row row) { return number(row.bytes.after); }},
      {{"bytes_from_size", ""}, [](Row row) { return row.size_effect ? number(*row.size_effect) : Cell(); }},
      {{"exact", ""}, [](Row row) { return row.exact; }},
      {{"error_bytes", ""},
       [](Row row) { return row.exact || row.bytes.error > 0 ? number(row.bytes.error) : Cell(); }},
      {{"significant", ""}, [](Row row) { return row.bytes.is_significant(); }},
      {{"stacks", "", "", 0, Place::json_only}, site_list},
      {{"", "stacks", "", 0, Place::below}, site_lines},
  };
  Table table("class_delta", Layout::rows, fields, std::move(rows));
  if (diff.classes.size() > limit)
    table.footer = fmt::format("{} more classes changed: -n shows them", diff.classes.size() - limit);
  return table;
}

std::string describe_growth(const RunDiff& diff) {
  const Change& bytes = diff.bytes.value();
  return fmt::format(
      "{} {} by {} bytes{}{}", diff.is_heap_content ? "the heap's content" : "allocation",
      bytes.delta() < 0 ? "fell" : "rose", format_exactly(std::abs(bytes.delta())),
      is_divided(diff) ? " a transaction" : "",
      bytes.before > 0 ? fmt::format(" ({})", format_percent(std::abs(bytes.delta()) / bytes.before)) : "");
}

std::vector<Finding> diff_findings(const RunDiff& diff) {
  constexpr double least_notable_rise = 0.0005;
  std::vector<Finding> findings;
  if (diff.unlike) {
    findings.push_back({"unlike_sources", "These sources do not measure the same thing",
                        "One has what was in a heap at one moment, and the other what was allocated over some time",
                        "Compare two recordings, or two heap dumps"});
  } else if (diff.bytes && analysis::GrowthLimit{least_notable_rise, true}.is_exceeded_by(*diff.bytes)) {
    Finding& finding =
        findings.emplace_back(Finding{"more_allocation", "In the second run " + describe_growth(diff),
                                      "No class stands out beyond error", "`record --exact` counts every class"});
    if (!diff.classes.empty() && diff.classes.front().bytes.is_significant()) {
      const ClassDelta& first = diff.classes.front();
      finding.evidence = fmt::format("{} adds the most: {} bytes ({})", first.name, format_exactly(first.bytes.delta()),
                                     kind_name(first.kind));
      finding.advice = first.sites.empty() ? "If the runs did different amounts of work, give --per N,M"
                                           : "Start at " + abridge_stack(first.sites.front().frames);
    }
  }
  if (const auto& fillers = diff.filler_bytes; fillers && fillers->before + fillers->after > 0) {
    findings.push_back(
        {"fillers_left_out", "Some int[] were taken for the JVM's fillers, and left out",
         fmt::format("{} and {} bytes of int[] have rare lengths or end a region, and nothing refers to them",
                     format_exactly(fillers->before), format_exactly(fillers->after)),
         "A dump cannot tell those from the program's own garbage. `record --exact` can"});
  }
  return findings;
}

}  // namespace jvmscope::view
