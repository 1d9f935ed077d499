#include "userspace/view/pause_tables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "userspace/view/common_columns.hpp"
#include "userspace/view/pause_details.hpp"
#include "userspace/view/pause_waterfall.hpp"
#include "userspace/view/units.hpp"
#include "userspace/view/verdict_text.hpp"

namespace jvmscope::view {
namespace {

using analysis::Verdict;
using enum Column::Place;
using Row = const GcEvent&;

constexpr Column time_column{"time_ns", "TIME", "when it ended", 12, left};
constexpr Column title_column{"", "PAUSE", "the collection and its cause, or the VM operation", 34, left};
constexpr Column stopped_column{"total_ns", "STOPPED", "how long the application stood still, REACH included", 8};

const records::Collection& collection_of(Row row) {
  return row.pause().collection();
}

Cell time_of(Row row) {
  return time_cell(row.record->time_ns(), *row.process);
}
Cell pid_of(Row row) {
  return pid_cell(row.record->process().pid());
}

std::string titled(Row row, const std::string& title) {
  return row.among_several ? fmt::format("[{}] {}", row.record->process().pid(), title) : title;
}

std::string heap_change(Row row) {
  const records::Occupancy& before = collection_of(row).before();
  const records::Occupancy& after = collection_of(row).after();
  if (!after.has_heap()) return "";
  return fmt::format("{:>4} -> {:>4}", before.has_heap() ? format_bytes(before.heap()) : "-",
                     format_bytes(after.heap()));
}

Cell heap_cell(const records::Occupancy& occupancy) {
  return cell_if<Bytes>(occupancy.has_heap(), occupancy.heap());
}

VerdictText words_of(Row row) {
  return row.explanation ? put_in_words(*row.record, *row.process, *row.explanation) : VerdictText();
}

/// A pause that is all work needs no words, unless they are asked for.
Cell remarks(Row row) {
  if (!row.explanation) return {};
  const VerdictText words = words_of(row);
  const Verdict verdict = row.explanation->verdict;
  const bool remarkable = verdict != Verdict::gc_work && (verdict != Verdict::vm_operation || !words.advice.empty());
  std::vector<std::string> lines;
  if (remarkable || row.drawn) lines.push_back(words.evidence);
  if (!words.advice.empty()) lines.push_back(words.advice);
  if (!row.drawn) return lines;
  lines.emplace_back();
  std::ranges::move(draw_pause(row.pause(), row.explanation->account), std::back_inserter(lines));
  lines.emplace_back();
  return lines;
}

const Fields<GcEvent>& pause_fields() {
  static const Fields<GcEvent> all = [] {
    Fields<GcEvent> fields{
        {time_column, time_of},
        {{"pid", ""}, pid_of},
        {title_column, [](Row row) { return titled(row, pause_title(row.pause())); }},
        {{"operation", ""}, [](Row row) { return text_or_unknown(row.pause().operation()); }},
        {{"is_gc", ""}, [](Row row) { return row.pause().has_collection(); }},
        {{"unfinished", ""}, [](Row row) { return row.pause().unfinished(); }},
        {{"name", ""}, [](Row row) { return text_or_unknown(collection_of(row).name()); }},
        {{"cause", ""}, [](Row row) { return text_or_unknown(collection_of(row).cause()); }},
        {stopped_column,
         [](Row row) { return cell_if<Nanoseconds>(row.pause().has_total_ns(), row.pause().total_ns()); }},
        {{"reach_ns", "REACH", "how long it took to bring every thread to the safepoint", 8},
         [](Row row) { return cell_if<Nanoseconds>(row.pause().has_reach_ns(), row.pause().reach_ns()); }},
        {{"gc_ns", "GC", "the duration that the GC log would print", 8},
         [](Row row) { return cell_if<Nanoseconds>(collection_of(row).has_gc_ns(), collection_of(row).gc_ns()); }},
        {{"heap_before_bytes", ""}, [](Row row) { return heap_cell(collection_of(row).before()); }},
        {{"heap_after_bytes", ""}, [](Row row) { return heap_cell(collection_of(row).after()); }},
        {{"", "HEAP", "in use before and after", 12}, heap_change},
        {{"verdict", "VERDICT", "why it took as long as it did", 0, left},
         [](Row row) { return row.explanation ? Cell(std::string(name_of(row.explanation->verdict))) : Cell(); }},
        {{"evidence", ""}, [](Row row) { return text_or_unknown(words_of(row).evidence); }},
        {{"advice", ""}, [](Row row) { return text_or_unknown(words_of(row).advice); }},
    };
    add_detail_fields(fields);
    fields.push_back({{"", "remarks", "", 0, below}, remarks});
    return fields;
  }();
  return all;
}

const Fields<GcEvent>& concurrent_fields() {
  const auto phase = [](Row row) -> auto& { return row.record->concurrent(); };
  static const Fields<GcEvent> fields{
      {time_column, time_of},
      {{"pid", ""}, pid_of},
      {title_column, [=](Row row) { return titled(row, phase(row).name()); }},
      {{"name", ""}, [=](Row row) { return phase(row).name(); }},
      {{"total_ns", ""},
       [=](Row row) { return cell_if<Nanoseconds>(phase(row).has_duration_ns(), phase(row).duration_ns()); }},
      {{"cpu_ns", ""}, [=](Row row) { return cell_if<Nanoseconds>(phase(row).has_cpu_ns(), phase(row).cpu_ns()); }},
      {{"", "STOPPED", "", stopped_column.width}, [](Row) { return ""; }},
      {{"", "NOTE", "", 0, left},
       [=](Row row) {
         const std::string cpu =
             phase(row).has_cpu_ns() ? fmt::format(", and {} of CPU", format_duration(phase(row).cpu_ns())) : "";
         const std::string time = phase(row).has_duration_ns() ? format_duration(phase(row).duration_ns()) : "ran";
         return fmt::format("{} beside the application{}", time, cpu);
       }},
  };
  return fields;
}

const Fields<GcEvent>& stall_fields() {
  const auto stall = [](Row row) -> auto& { return row.record->stall(); };
  const auto name = [=](Row row) { return stall(row).name().empty() ? "Allocation Stall" : stall(row).name(); };
  static const Fields<GcEvent> fields{
      {time_column, time_of},
      {{"pid", ""}, pid_of},
      {title_column, [=](Row row) { return titled(row, name(row)); }},
      {{"name", ""}, name},
      {stopped_column, [=](Row row) { return Nanoseconds{stall(row).duration_ns()}; }},
      {{"thread.tid", ""},
       [=](Row row) { return cell_if<int64_t>(stall(row).has_thread(), stall(row).thread().tid()); }},
      {{"thread.name", ""}, [=](Row row) { return text_or_unknown(stall(row).thread().name()); }},
      {{"", "NOTE", "", 0, left},
       [=](Row row) {
         return fmt::format("only {} waited",
                            stall(row).has_thread() ? '"' + stall(row).thread().name() + '"' : "one thread");
       }},
  };
  return fields;
}

}  // namespace

int64_t GcEvent::length_ns() const {
  if (record->has_concurrent()) return record->concurrent().duration_ns();
  if (record->has_stall()) return record->stall().duration_ns();
  return pause().has_total_ns() ? pause().total_ns() : pause().collection().gc_ns();
}

std::vector<const Column*> pause_columns() {
  return columns_of(pause_fields());
}

std::string pause_title(const records::Pause& pause) {
  if (!pause.has_collection())
    return (pause.operation().empty() ? "Safepoint" : pause.operation()) + (pause.unfinished() ? ", not yet over" : "");
  const records::Collection& collection = pause.collection();
  return collection.cause().empty() ? collection.name() : fmt::format("{} ({})", collection.name(), collection.cause());
}

Table event_table(GcEvent event) {
  const records::Record& record = *event.record;
  std::vector rows{std::move(event)};
  if (record.has_pause()) return {"pause", Layout::stream, pause_fields(), std::move(rows)};
  if (record.has_stall()) return {"stall", Layout::aside, stall_fields(), std::move(rows)};
  return {"concurrent_phase", Layout::aside, concurrent_fields(), std::move(rows)};
}

Table pause_so_far(GcEvent event) {
  return {"pause_so_far", Layout::aside, pause_fields(), std::vector{std::move(event)}};
}

Table pause_list(std::vector<GcEvent> pauses) {
  static const Fields<GcEvent> fields(pause_fields().begin(), pause_fields().end() - 1);
  return {"pause", Layout::rows, fields, std::move(pauses)};
}

Table verdict_table(int32_t pid, const analysis::VerdictTotals& totals) {
  struct Entry {
    int32_t pid;
    Verdict verdict;
    analysis::VerdictTotal total;
    int64_t all_ns;
  };
  using In = const Entry&;
  static const Fields<Entry> fields{
      {{"pid", ""}, [](In in) { return pid_cell(in.pid); }},
      {{"verdict", "VERDICT", "", 0, left}, [](In in) { return std::string(name_of(in.verdict)); }},
      {{"pauses", "COUNT"}, [](In in) { return in.total.pauses; }},
      {{"total_ns", "STOPPED"}, [](In in) { return Nanoseconds{in.total.total_ns}; }},
      {{"", "%"}, [](In in) { return Share{in.total.total_ns, in.all_ns}; }},
      {{"max_ns", "MAX"}, [](In in) { return Nanoseconds{in.total.longest_ns}; }},
  };
  int64_t all_ns = 0;
  for (const auto& [verdict, total] : totals) all_ns += total.total_ns;
  std::vector<Entry> entries;
  for (const auto& [verdict, total] : totals) entries.push_back({pid, verdict, total, all_ns});
  std::ranges::stable_sort(entries, std::greater(), [](In in) { return in.total.total_ns; });
  Table table("verdict_summary", Layout::rows, fields, std::move(entries));
  table.title = fmt::format("Pause time of JVM {} by verdict", pid);
  return table;
}

}  // namespace jvmscope::view
