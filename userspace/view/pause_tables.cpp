#include "userspace/view/pause_tables.hpp"

#include <fmt/core.h>

#include "userspace/view/common_columns.hpp"
#include "userspace/view/units.hpp"

namespace jvmscope::view {
namespace {

using enum Column::Place;

struct PauseRow {
  const records::Record* record;
  const records::Process* process;
  bool among_several;

  const records::Pause& pause() const { return record->pause(); }
  const records::Collection& collection() const { return pause().collection(); }
};

using Row = const PauseRow&;

Cell threads_cell(Row row) {
  using Thread = const records::PauseThread*;
  static const Fields<Thread> fields = [] {
    Fields<Thread> all{
        {{"tid", ""}, [](Thread thread) { return int64_t{thread->identity().tid()}; }},
        {{"name", ""}, [](Thread thread) { return thread->identity().name(); }},
        {{"kind", ""}, [](Thread thread) { return kind_name(thread->identity().kind()); }},
    };
    add_state_fields(all, [](Thread thread) { return records::StateTimes::from(thread->states_ns()); });
    return all;
  }();
  const auto& threads = row.pause().threads();
  if (threads.empty()) return {};
  return std::make_shared<const Table>("", Layout::rows, fields,
                                       std::vector<Thread>(threads.pointer_begin(), threads.pointer_end()));
}

std::string heap_change(Row row) {
  const records::Occupancy& before = row.collection().before();
  const records::Occupancy& after = row.collection().after();
  if (!after.has_heap()) return "";
  return fmt::format("{:>4} -> {:>4}", before.has_heap() ? format_bytes(before.heap()) : "-",
                     format_bytes(after.heap()));
}

Cell heap_cell(const records::Occupancy& occupancy) {
  return cell_if<Bytes>(occupancy.has_heap(), occupancy.heap());
}

const Fields<PauseRow>& pause_fields() {
  static const Fields<PauseRow> fields{
      {{"time_ns", "TIME", "when the pause ended", 12, left},
       [](Row row) { return time_cell(row.record->time_ns(), *row.process); }},
      {{"pid", ""}, [](Row row) { return pid_cell(row.record->process().pid()); }},
      {{"", "PAUSE", "the collection and its cause, or the VM operation", 34, left},
       [](Row row) {
         const std::string title = pause_title(row.pause());
         return row.among_several ? fmt::format("[{}] {}", row.record->process().pid(), title) : title;
       }},
      {{"operation", ""}, [](Row row) { return text_or_unknown(row.pause().operation()); }},
      {{"is_gc", ""}, [](Row row) { return row.pause().has_collection(); }},
      {{"name", ""}, [](Row row) { return text_or_unknown(row.collection().name()); }},
      {{"cause", ""}, [](Row row) { return text_or_unknown(row.collection().cause()); }},
      {{"total_ns", "STOPPED", "how long the application stood still, REACH included", 8},
       [](Row row) { return cell_if<Nanoseconds>(row.pause().has_total_ns(), row.pause().total_ns()); }},
      {{"reach_ns", "REACH", "how long it took to bring every thread to the safepoint", 8},
       [](Row row) { return cell_if<Nanoseconds>(row.pause().has_reach_ns(), row.pause().reach_ns()); }},
      {{"gc_ns", "GC", "the duration that the GC log would print", 8},
       [](Row row) { return cell_if<Nanoseconds>(row.collection().has_gc_ns(), row.collection().gc_ns()); }},
      {{"heap_before_bytes", ""}, [](Row row) { return heap_cell(row.collection().before()); }},
      {{"heap_after_bytes", ""}, [](Row row) { return heap_cell(row.collection().after()); }},
      {{"", "HEAP", "in use before and after", 12}, heap_change},
      {{"threads", "", "", 0, json_only}, threads_cell},
  };
  return fields;
}

}  // namespace

std::vector<const Column*> pause_columns() {
  return columns_of(pause_fields());
}

std::string pause_title(const records::Pause& pause) {
  if (!pause.has_collection()) return pause.operation().empty() ? "Safepoint" : pause.operation();
  const records::Collection& collection = pause.collection();
  return collection.cause().empty() ? collection.name() : fmt::format("{} ({})", collection.name(), collection.cause());
}

Table pause_table(const records::Record& record, const records::Process& process, bool among_several) {
  return {"pause", Layout::stream, pause_fields(), std::vector{PauseRow{&record, &process, among_several}}};
}

}  // namespace jvmscope::view
