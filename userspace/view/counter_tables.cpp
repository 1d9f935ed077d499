#include "userspace/view/counter_tables.hpp"

#include "userspace/view/common_columns.hpp"
#include "userspace/view/counter_columns.hpp"
#include "userspace/view/phrases.hpp"

namespace jvmscope::view {
namespace {

using analysis::CountedPart;
using enum Column::Place;

struct PartRow {
  int32_t pid;
  std::string pause;  // The kind that a phase belongs to.
  CountedPart part;
};
using Row = const PartRow&;

const Fields<PartRow>& counted(const Fields<PartRow>& fields, const records::Counters& counters) {
  return with_counters(fields, 0, counters, [](Row row) { return Counted{row.part.counts, row.part.total_ns}; });
}

std::vector<PartRow> rows_of(int32_t pid, const std::vector<CountedPart>& parts) {
  std::vector<PartRow> rows;
  rows.reserve(parts.size());
  for (const CountedPart& part : parts)
    rows.push_back({pid, part.depth == 0 || rows.empty() ? part.name : rows.back().pause, part});
  return rows;
}

const Field<PartRow> pid_field{{"pid", ""}, [](Row row) { return pid_cell(row.pid); }};
const Field<PartRow> tid_field{{"tid", "TID"}, [](Row row) { return int64_t{row.part.tid}; }};
const Field<PartRow> times_field{{"count", "COUNT"}, [](Row row) { return row.part.times; }};
const Field<PartRow> time_field{{"total_ns", "TIME"}, [](Row row) { return Nanoseconds{row.part.total_ns}; }};
const Field<PartRow> name_field{{"name", ""}, [](Row row) { return row.part.name; }};

}  // namespace

Table counter_table(int32_t pid, const records::Counters& counters) {
  using Entry = std::pair<int32_t, records::Counter>;
  using In = const Entry&;
  static const Fields<Entry> fields{
      {{"pid", ""}, [](In in) { return pid_cell(in.first); }},
      {{"name", "COUNTER", "", 0, left}, [](In in) { return in.second.name(); }},
      {{"event", ""}, [](In in) { return text_or_unknown(in.second.event()); }},
      {{"available", ""}, [](In in) { return in.second.problem().empty(); }},
      {{"reason", ""}, [](In in) { return text_or_unknown(in.second.problem()); }},
      {{"", "EVENT", "", 0, left},
       [](In in) { return in.second.problem().empty() ? in.second.event() : "unavailable: " + in.second.problem(); }},
  };
  std::vector<Entry> entries;
  for (const records::Counter& counter : counters) entries.emplace_back(pid, counter);
  return {"counter", Layout::rows, fields, std::move(entries)};
}

Table pause_counter_line(const records::Record& record, const records::Process& process, analysis::CountedPause parts) {
  struct Line {
    Cell time;
    int32_t pid;
    CountedPart whole;
    Nested phases;
    Nested threads;
  };
  using In = const Line&;
  static const Fields<PartRow> phase_fields{name_field, time_field};
  static const Fields<PartRow> thread_fields{tid_field, name_field};
  static const Fields<Line> fields{
      {{"time_ns", ""}, [](In in) { return in.time; }},
      {{"pid", ""}, [](In in) { return pid_cell(in.pid); }},
      {{"", " "}, [](In) { return ""; }},
      {{"phases", "", "", 0, json_only}, [](In in) { return in.phases; }},
      {{"threads", "", "", 0, json_only}, [](In in) { return in.threads; }},
  };
  const auto nested = [&](const Fields<PartRow>& own, const std::vector<CountedPart>& rows) {
    return std::make_shared<const Table>("", Layout::rows, counted(own, process.counters()), rows_of(0, rows));
  };
  const Line line{time_cell(record.time_ns(), process), record.process().pid(), std::move(parts.whole),
                  nested(phase_fields, parts.phases), nested(thread_fields, parts.threads)};
  return {
      "pause_counters", Layout::line,
      with_counters(fields, 2, process.counters(), [](In in) { return Counted{in.whole.counts, in.whole.total_ns}; }),
      std::vector{line}};
}

std::vector<Table> pause_counter_tables(int32_t pid, const records::Counters& counters,
                                        const analysis::PauseCounterTotals& totals) {
  static const Fields<PartRow> phase_fields{
      pid_field,
      {{"pause", ""}, [](Row row) { return row.pause; }},
      {{"phase", ""}, [](Row row) { return row.part.depth > 0 ? Cell(row.part.name) : Cell(); }},
      {{"", "PAUSE AND PHASE", "", 0, left},
       [](Row row) { return std::string(2UL * row.part.depth, ' ') + row.part.name; }},
      times_field,
      time_field,
  };
  static const Fields<PartRow> thread_fields{
      pid_field, tid_field, {{"name", "THREAD", "", 0, left}, name_field.read}, times_field, time_field};

  std::vector<Table> tables;
  if (const auto phases = totals.by_phase(); !phases.empty()) {
    tables.push_back(titled("Counters by phase", "phase_counters", Layout::rows, counted(phase_fields, counters),
                            rows_of(pid, phases)));
    tables.push_back(titled("Counters by thread, during pauses", "worker_counters", Layout::rows,
                            counted(thread_fields, counters), rows_of(pid, totals.by_thread())));
  }
  if (const auto traffic = totals.memory_traffic())
    tables.push_back(memory_traffic_line(traffic->first, traffic->second));
  return tables;
}

Table memory_traffic_line(const records::MemoryTraffic& traffic, int64_t ns) {
  using Line = std::pair<records::MemoryTraffic, int64_t>;
  using In = const Line&;
  static const Fields<Line> fields{
      {{"interval_ns", ""}, [](In in) { return Nanoseconds{in.second}; }},
      {{"read_bytes", "memory controllers of the host: reading"},
       [](In in) { return BytesIn{in.first.read_bytes(), in.second}; }},
      {{"written_bytes", "writing"}, [](In in) { return BytesIn{in.first.written_bytes(), in.second}; }},
  };
  return {"memory_traffic", Layout::line, fields, std::vector{Line(traffic, ns)}};
}

}  // namespace jvmscope::view
