#include "userspace/view/gc_summary.hpp"

#include <algorithm>

#include "userspace/view/common_columns.hpp"
#include "userspace/view/phrases.hpp"

namespace jvmscope::view {
namespace {

using analysis::Distribution;
using analysis::GcRun;
using analysis::GcStatistics;
using analysis::Kind;
using analysis::LongStop;
using enum Column::Place;

Cell time_of(const analysis::ClockTime& time) {
  return cell_if<int64_t>(time.clock != records::Process::NONE, time.ns);
}

std::optional<double> share(Duration part, std::optional<Duration> whole) {
  if (whole.value_or(Duration()) <= Duration()) return {};
  return static_cast<double>(part.count()) / static_cast<double>(whole->count());
}

Cell percent_cell(std::optional<double> value) {
  return value ? Cell(percent_text(*value)) : Cell();
}

Fields<const Kind*> kind_fields(std::string_view heading, bool with_cpu) {
  using Row = const Kind*;
  const auto timed = [](auto read) {
    return [read](Row kind) { return kind->durations.count() > 0 ? nanoseconds(read(kind->durations)) : Cell(); };
  };
  const auto percentile = [&](int percent) {
    return timed([percent](const Distribution& all) { return all.percentile(percent); });
  };
  Fields<Row> fields{
      {{"", heading, "", 0, left}, [](Row kind) { return kind_text(kind->name, kind->cause); }},
      {{"name", ""}, [](Row kind) { return text_or_unknown(kind->name); }},
      {{"cause", ""}, [](Row kind) { return text_or_unknown(kind->cause); }},
      {{"count", "COUNT"}, [](Row kind) { return kind->count(); }},
      {{"total_ns", "TOTAL"}, timed(std::mem_fn(&Distribution::total))},
      {{"mean_ns", "MEAN"}, timed(std::mem_fn(&Distribution::mean))},
      {{"p50_ns", "P50"}, percentile(50)},
      {{"p90_ns", ""}, percentile(90)},
      {{"p99_ns", "P99"}, percentile(99)},
      {{"max_ns", "MAX"}, timed(std::mem_fn(&Distribution::max))},
  };
  if (with_cpu) fields.push_back({{"cpu_ns", "CPU"}, [](Row kind) { return cell_of<Nanoseconds>(kind->cpu_ns); }});
  return fields;
}

Table kind_table(std::string_view type, const Fields<const Kind*>& fields, const analysis::Kinds& kinds) {
  std::vector<const Kind*> rows;
  for (const Kind& kind : kinds.all()) rows.push_back(&kind);
  std::ranges::sort(rows, std::greater(),
                    [](const Kind* kind) { return std::tuple(kind->durations.total(), kind->count(), kind); });
  return {type, Layout::rows, fields, std::move(rows)};
}

Table run_table(const GcStatistics& statistics) {
  using Row = const GcRun*;
  static const Fields<Row> fields{
      {{"run", "RUN"}, [](Row run) { return run->number; }},
      {{"time_ns", ""}, [](Row run) { return time_of(run->clock_time({})); }},
      {{"", "FROM", "", 0, left}, [](Row run) { return text_or_unknown(time_text(run->clock_time({}))); }},
      {{"elapsed_ns", "ELAPSED"}, [](Row run) { return nanoseconds(run->elapsed()); }},
      {{"collector", "COLLECTOR", "", 0, left}, [](Row run) { return text_or_unknown(run->jvm().collector()); }},
      {{"pauses", "PAUSES"},
       [](Row run) { return cell_if<int64_t>(!run->pauses_are_missing(), run->pauses.collections.sum().count()); }},
      {{"total_pause_ns", "TOTAL"},
       [](Row run) { return run->pauses_are_missing() ? Cell() : nanoseconds(run->pauses.collections.sum().total()); }},
      {{"max_pause_ns", "MAX"},
       [](Row run) {
         return run->pauses.collections.all().empty() ? Cell() : nanoseconds(run->pauses.collections.sum().max());
       }},
      {{"live_bytes", "LIVE"}, [](Row run) { return cell_of<Bytes>(run->heap.live.marks().level()); }},
  };
  std::vector<Row> rows;
  if (statistics.run_count > 1)
    std::ranges::transform(statistics.runs, std::back_inserter(rows), [](const GcRun& run) { return &run; });
  const std::string title = fmt::format("{} runs. Charts, ages and the live set are of run {}", statistics.run_count,
                                        statistics.main_run()->number);
  return titled(title, "gc_run", Layout::rows, fields, std::move(rows));
}

Table window_table(const GcStatistics& statistics) {
  using Worst = std::pair<analysis::WorstWindows::Window, analysis::ClockTime>;
  using Row = const Worst&;
  static const Fields<Worst> fields{
      {{"window_ns", "ANY"}, [](Row row) { return nanoseconds(row.first.length); }},
      {{"paused_ns", "PAUSED"}, [](Row row) { return nanoseconds(row.first.paused); }},
      {{"overhead", ""}, [](Row row) { return cell_of<double>(share(row.first.paused, row.first.length)); }},
      {{"", "SHARE"}, [](Row row) { return percent_cell(share(row.first.paused, row.first.length)); }},
      {{"time_ns", ""}, [](Row row) { return time_of(row.second); }},
      {{"", "ENDED", "", 0, left}, [](Row row) { return time_text(row.second); }},
  };
  std::vector<Worst> rows;
  for (const GcRun& run : statistics.runs) {
    for (size_t i = 0; i < run.windows.all().size(); ++i) {
      const auto& window = run.windows.all()[i];
      if (run.elapsed() < window.length || window.paused == Duration()) break;
      if (i == rows.size()) rows.emplace_back();
      if (window.paused > rows[i].first.paused) rows[i] = {window, run.clock_time(window.end)};
    }
  }
  return titled("Worst windows", "gc_window", Layout::rows, fields, std::move(rows));
}

Table age_table(const analysis::TenuringStatistics& tenuring) {
  struct Age {
    int64_t age;
    double bytes;
    std::optional<double> survival;
  };
  static const Fields<Age> fields{
      {{"age", "AGE"}, [](const Age& row) { return row.age; }},
      {{"mean_bytes", "MEAN"}, [](const Age& row) { return rounded_bytes(row.bytes); }},
      {{"survival", ""}, [](const Age& row) { return cell_of<double>(row.survival); }},
      {{"", "SURVIVES"}, [](const Age& row) { return percent_cell(row.survival); }},
  };
  std::vector<Age> rows;
  rows.reserve(tenuring.ages.size());
  for (const auto& age : tenuring.ages) {
    rows.push_back({std::ssize(rows) + 1, age.bytes / static_cast<double>(tenuring.tables),
                    age.candidates > 0 ? std::optional(std::min(age.survivors / age.candidates, 1.0)) : std::nullopt});
  }
  const double threshold =
      static_cast<double>(tenuring.threshold_sum) / static_cast<double>(std::max<int64_t>(tenuring.thresholds, 1));
  return titled(
      tenuring.thresholds > 0 ? fmt::format("Tenuring, at a mean threshold of {:.1f}", threshold) : "Tenuring",
      "tenuring_age", Layout::rows, fields, std::move(rows));
}

struct Summary {
  int32_t pid;
  const GcStatistics& all;
  const GcRun& run;
  Distribution gc;
  Distribution others;

  Cell known(const Cell& cell) const { return all.pauses_are_missing() ? Cell() : cell; }
  Cell of_pauses(Duration duration) const { return gc.count() > 0 ? nanoseconds(duration) : Cell(); }
  bool knows_stops() const {
    return !all.pauses_are_missing() && (all.pauses.known_stops > 0 || others.count() > 0 || gc.count() == 0);
  }
  std::optional<double> overhead() const {
    return all.pauses_are_missing() ? std::nullopt : share(gc.total(), all.elapsed);
  }
};

Cell flow_text(const analysis::Flow& flow) {
  if (!flow.bytes) return {};
  const auto rate = flow.per_second();
  return fmt::format("{}{}{}", flow.is_estimate ? "about " : "", format_bytes(*flow.bytes),
                     rate ? fmt::format(", {}/s", format_cell(rounded_bytes(rate))) : "");
}

const Fields<Summary>& summary_fields() {
  using In = const Summary&;
  static const Fields<Summary> fields{
      {{"pid", ""}, [](In in) { return pid_cell(in.pid); }},
      {{"version", ""}, [](In in) { return text_or_unknown(in.run.jvm().version()); }},
      {{"collector", ""}, [](In in) { return text_or_unknown(in.run.jvm().collector()); }},
      {{"runs", ""}, [](In in) { return in.all.run_count; }},
      {{"complete", ""}, [](In in) { return !in.all.has_gaps; }},
      {{"elapsed_ns", "elapsed"}, [](In in) { return nanoseconds(in.all.elapsed); }},
      {{"pauses", "GC pauses"}, [](In in) { return in.known(in.gc.count()); }},
      {{"total_pause_ns", "their total"}, [](In in) { return in.known(nanoseconds(in.gc.total())); }},
      {{"overhead", ""}, [](In in) { return cell_of<double>(in.overhead()); }},
      {{"", "overhead"}, [](In in) { return percent_cell(in.overhead()); }},
      {{"mean_pause_ns", "mean"}, [](In in) { return in.of_pauses(in.gc.mean()); }},
      {{"p50_pause_ns", "p50"}, [](In in) { return in.of_pauses(in.gc.percentile(50)); }},
      {{"p90_pause_ns", "p90"}, [](In in) { return in.of_pauses(in.gc.percentile(90)); }},
      {{"p99_pause_ns", "p99"}, [](In in) { return in.of_pauses(in.gc.percentile(99)); }},
      {{"max_pause_ns", "the longest"}, [](In in) { return in.of_pauses(in.gc.max()); }},
      {{"safepoints", "all safepoints"},
       [](In in) { return cell_if<int64_t>(in.knows_stops(), in.all.pauses.gc_stops.count() + in.others.count()); }},
      {{"stopped_ns", "stopped in all"},
       [](In in) {
         return cell_if<Nanoseconds>(in.knows_stops(), (in.all.pauses.gc_stops.total() + in.others.total()).count());
       }},
      {{"allocated_bytes", ""}, [](In in) { return cell_of<Bytes>(in.all.allocated.bytes); }},
      {{"allocated_bytes_per_s", ""}, [](In in) { return rounded_bytes(in.all.allocated.per_second()); }},
      {{"allocated_is_estimate", ""}, [](In in) { return in.all.allocated.is_estimate; }},
      {{"", "allocated"}, [](In in) { return flow_text(in.all.allocated); }},
      {{"promoted_bytes", ""}, [](In in) { return cell_of<Bytes>(in.all.promoted.bytes); }},
      {{"promoted_bytes_per_s", ""}, [](In in) { return rounded_bytes(in.all.promoted.per_second()); }},
      {{"promoted_is_estimate", ""}, [](In in) { return in.all.promoted.is_estimate; }},
      {{"", "promoted"}, [](In in) { return flow_text(in.all.promoted); }},
      {{"live_bytes", "live set, about"}, [](In in) { return cell_of<Bytes>(in.run.heap.live.marks().level()); }},
      {{"heap_committed_bytes", "heap committed"}, [](In in) { return cell_of<Bytes>(in.run.heap.committed); }},
      {{"heap_max_bytes", "heap at most"}, [](In in) { return cell_of<Bytes>(in.run.max_heap()); }},
      {{"metaspace_bytes", "class metadata"}, [](In in) { return cell_of<Bytes>(in.run.heap.classes_bytes); }},
  };
  return fields;
}

}  // namespace

Table stop_table(std::string title, std::string_view type, std::vector<LongStop> stops) {
  using Row = const LongStop&;
  static const Fields<LongStop> fields{
      {{"time_ns", ""}, [](Row stop) { return time_of(stop.end); }},
      {{"", "ENDED", "", 0, left}, [](Row stop) { return text_or_unknown(time_text(stop.end)); }},
      {{"duration_ns", "TOOK"}, [](Row stop) { return nanoseconds(stop.length); }},
      {{"line", "LINE"}, [](Row stop) { return cell_if<int64_t>(stop.line > 0, stop.line); }},
      {{"name", ""}, [](Row stop) { return text_or_unknown(stop.name); }},
      {{"cause", ""}, [](Row stop) { return text_or_unknown(stop.cause); }},
      {{"", "PAUSE", "", 0, left}, [](Row stop) { return kind_text(stop.name, stop.cause); }},
  };
  // Only a log has lines. Without a heading the key stays, and the column goes.
  static const Fields<LongStop> without_lines = [] {
    Fields<LongStop> copy = fields;
    for (auto& field : copy) {
      if (field.column.key == "line") field.column.heading = "";
    }
    return copy;
  }();
  const bool has_lines = std::ranges::any_of(stops, [](Row stop) { return stop.line > 0; });
  return titled(std::move(title), type, Layout::rows, has_lines ? fields : without_lines, std::move(stops));
}

std::vector<Table> gc_statistics_tables(const GcStatistics& statistics) {
  static const auto collection_fields = kind_fields("GC PAUSE", false);
  static const auto safepoint_fields = kind_fields("OTHER SAFEPOINT", false);
  static const auto phase_fields = kind_fields("CONCURRENT PHASE", true);
  const analysis::PauseStatistics& pauses = statistics.pauses;
  const auto& longest = pauses.longest.all();
  std::vector<Table> tables{
      run_table(statistics),
      kind_table("gc_kind", collection_fields, pauses.collections),
      kind_table("safepoint_kind", safepoint_fields, pauses.safepoints),
      kind_table("concurrent_phase", phase_fields, pauses.concurrent),
      stop_table("Longest stops", "long_stop",
                 {longest.begin(), longest.begin() + std::min<ptrdiff_t>(std::ssize(longest), 5)}),
      window_table(statistics),
      age_table(statistics.main_run()->heap.tenuring),
  };
  std::erase_if(tables, [](const Table& table) { return table.size() == 0; });
  return tables;
}

Table gc_summary(int32_t pid, const GcStatistics& statistics) {
  std::vector rows{Summary{pid, statistics, *statistics.main_run(), statistics.pauses.collections.sum(),
                           statistics.pauses.safepoints.sum()}};
  Table table = titled(pid == 0 ? "Summary" : fmt::format("Summary of JVM {}", pid), "gc_summary", Layout::facts,
                       summary_fields(), std::move(rows));
  if (statistics.has_gaps) table.footer = "Some pauses were lost, so every count and total is too low.";
  if (statistics.pauses_are_missing()) table.footer = "The log has no pauses. ZGC logs them under -Xlog:gc*.";
  return table;
}

}  // namespace jvmscope::view
