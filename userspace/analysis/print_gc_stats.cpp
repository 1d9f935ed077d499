#include "userspace/analysis/print_gc_stats.hpp"

#include <strings.h>

#include <cmath>

#include "userspace/analysis/pause_statistics.hpp"

namespace jvmscope::analysis {
namespace {

using records::Collection;

struct RowName {
  std::string_view name;
  const char* step = "";  // What the log calls this part of a Parallel full collection.
};

constexpr std::array<RowName, PrintGcStats::row_count> row_names{{
    {"gen0"},
    {"gen0t"},
    {"gen1i", "Train"},
    {"gen1t"},
    {"cmsIM"},
    {"cmsRM"},
    {"GC"},
    {"gen0usr"},
    {"gen0sys"},
    {"cmsCM"},
    {"cmsCP"},
    {"cmsCS"},
    {"cmsCR"},
    {"alloc"},
    {"promo"},
    {"used0"},
    {"used1"},
    {"used"},
    {"commit0"},
    {"commit1"},
    {"commit"},
    {"safept"},
    {"apptime"},
    {"precomp", "pre compact"},
    {"marking", "marking phase"},
    {"parmark", "par mark"},
    {"mark-f", "marking flush"},
    {"summary", "summary phase"},
    {"adjroots", "adjust roots"},
    {"permgen", "compact perm gen"},
    {"compact", "compaction phase"},
    {"drain_ts", "drain task setup"},
    {"dpre_ts", "dense prefix task setup"},
    {"steal_ts", "steal task setup"},
    {"parcomp", "par compact"},
    {"deferred", "deferred updates"},
    {"postcomp", "post compact"},
}};

}  // namespace

std::string_view PrintGcStats::name(Row row) {
  return row_names[row].name;
}

std::optional<PrintGcStats::Row> PrintGcStats::row_named(std::string_view name) {
  for (size_t row = 0; row < row_count; ++row) {
    if (row_names[row].name == name.substr(0, name.find('('))) return static_cast<Row>(row);
  }
  return {};
}

void PrintGcStats::Moments::add(double value) {
  const double mean_before = mean();
  max = count++ == 0 ? value : std::max(max, value);
  total += value;
  squares += (value - mean_before) * (value - mean());
}

double PrintGcStats::Moments::deviation() const {
  return count < 2 ? 0 : std::sqrt(std::max(squares, 0.0) / static_cast<double>(count - 1));
}

void PrintGcStats::add(const records::Record& record) {
  if (record.has_description()) {
    clock_ = record.description().clock();
    collector_ = record.description().jvm().collector();
    const int64_t start_ns = record.process().start_ns();
    if (!run_start_ns_) run_start_ns_ = start_ns == 0 && clock_ == records::Process::UNIX ? record.time_ns() : start_ns;
  } else if (record.has_end()) {
    run_offset_ = stamp_;
    run_start_ns_ = young_after_ = heap_after_ = std::nullopt;
  } else if (record.has_concurrent()) {
    start_event(record, 0, record.concurrent().line());
    add_concurrent(record.concurrent());
  } else if (record.has_pause()) {
    const records::Pause& pause = record.pause();
    line_ = pause.line();
    if (pause.has_collection()) {
      start_event(record, gc_time(pause).count(), pause.line());
      add_collection(pause.collection());
    }
    if (pause.has_total_ns()) add_time(safept, pause.total_ns());
    if (pause.has_running_ns()) add_time(apptime, pause.running_ns());
  }
}

void PrintGcStats::start_event(const records::Record& record, int64_t length_ns, int64_t line) {
  line_ = line;
  if (clock_ == records::Process::NONE) {
    ++stamp_;
    return;
  }
  stamp_ = run_offset_ + static_cast<double>(record.time_ns() - length_ns - run_start_ns_.value_or(0)) / 1e9;
  for (Table* table : {&whole_, &part_}) {
    if (!table->first_stamp) table->first_stamp = stamp_;
    table->last_stamp = std::max(table->last_stamp, stamp_);
  }
  if (!interval || stamp_ - *part_.first_stamp < std::chrono::duration<double>(*interval).count()) return;
  on_interval({++intervals_, stamp_, line, part_});
  part_ = {.first_stamp = stamp_, .last_stamp = stamp_};
}

void PrintGcStats::add_collection(const Collection& collection) {
  const int64_t length = collection.gc_ns();
  if (collection.scope() == Collection::YOUNG && collector_ != "G1") {
    if (collection.has_young_ns() || !collection.before().has_young())
      add_time(gen0, collection.has_young_ns() ? collection.young_ns() : length);
    add_time(gen0t, length);
    if (collection.cpu().has_user_ns() && (collector_ == "CMS" || collector_ == "Serial")) {
      add_time(gen0usr, collection.cpu().user_ns());
      add_time(gen0sys, collection.cpu().system_ns());
    }
  } else if (collector_ == "CMS" && (collection.name() == "Initial Mark" || collection.name() == "Remark")) {
    add_time(collection.name() == "Remark" ? cmsRM : cmsIM, length);
  } else if (collection.name() != "Train") {
    add_time(gen1t, length);
  }
  add_time(GC, length);
  for (const records::GcStep& step : collection.steps()) {
    for (size_t row = 0; row < row_count; ++row) {
      if (strcasecmp(row_names[row].step, step.name().c_str()) == 0)
        add_time(static_cast<Row>(row), step.duration_ns());
    }
  }
  if (collection.scope() != Collection::CYCLE_STEP && collection.before().has_heap()) add_sizes(collection);
}

void PrintGcStats::add_sizes(const Collection& collection) {
  const records::Occupancy& before = collection.before();
  const records::Occupancy& after = collection.after();
  if (before.has_young()) {
    add_size(alloc, before.young() - young_after_.value_or(0));
    young_after_ = after.young();
  } else {
    add_size(alloc, before.heap() - heap_after_.value_or(0));
  }
  heap_after_ = after.heap();

  if (collection.scope() == Collection::YOUNG && before.has_young()) {
    add_size(promo, collection.has_promoted_bytes() ? collection.promoted_bytes()
                                                    : std::max<int64_t>(after.old() - before.old(), 0));
    add_size(used0, before.young());
  }
  if (collection.scope() != Collection::YOUNG && before.has_old()) add_size(used1, before.old());
  add_size(used, before.heap());
  if (after.has_young_committed() && after.has_heap_committed()) {
    add_size(commit0, after.young_committed());
    add_size(commit1, after.heap_committed() - after.young_committed());
  }
  if (after.has_heap_committed()) add_size(commit, after.heap_committed());
}

void PrintGcStats::add_concurrent(const records::ConcurrentPhase& phase) {
  if (collector_ != "CMS") return;
  const int64_t length = phase.has_active_ns() ? phase.active_ns() : phase.duration_ns();
  if (phase.name().ends_with(" Mark")) add_time(cmsCM, length);
  if (phase.name().ends_with(" Preclean")) add_time(cmsCP, length);
  if (phase.name().ends_with(" Sweep")) add_time(cmsCS, length);
  if (phase.name().ends_with(" Reset")) add_time(cmsCR, length);
}

void PrintGcStats::add_sample(Row row, double value) {
  whole_.rows[row].add(value);
  if (interval && row != GC) part_.rows[row].add(value);
  if (on_sample) on_sample({row, value, stamp_, line_});
}

}  // namespace jvmscope::analysis
