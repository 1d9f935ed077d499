#include "userspace/view/report.hpp"

#include "userspace/view/allocation_tables.hpp"
#include "userspace/view/card_tables.hpp"
#include "userspace/view/common_columns.hpp"
#include "userspace/view/counter_tables.hpp"
#include "userspace/view/gc_summary.hpp"
#include "userspace/view/jvm_tables.hpp"
#include "userspace/view/phrases.hpp"
#include "userspace/view/placement_tables.hpp"

namespace jvmscope::view {
namespace {

using analysis::JvmHistory;
using enum Column::Place;

constexpr size_t most_census_rows = 500;

Table environment_table(const JvmHistory& history) {
  using In = const JvmHistory*;
  static const Fields<In> fields{
      {{"", "main"}, [](In in) { return text_or_unknown(in->process.jvm().main()); }},
      {{"", "pid"}, [](In in) { return pid_cell(in->pid); }},
      {{"", "user"}, [](In in) { return text_or_unknown(in->process.user()); }},
      {{"", "JDK"}, [](In in) { return text_or_unknown(in->process.jvm().version()); }},
      {{"", "collector"}, [](In in) { return text_or_unknown(in->process.jvm().collector()); }},
      {{"", "pauses from"}, [](In in) { return text_or_unknown(tier_key(in->process.jvm())); }},
      {{"", "host's CPUs"},
       [](In in) { return cell_if<int64_t>(in->process.has_host_cpus(), in->process.host_cpus()); }},
      {{"", "host's memory"},
       [](In in) { return cell_if<Bytes>(in->process.has_host_memory_bytes(), in->process.host_memory_bytes()); }},
  };
  return {"environment", Layout::facts, fields, std::vector{&history}};
}

std::string flag_value(const records::Flag& flag) {
  if (flag.has_boolean()) return flag.boolean() ? "true" : "false";
  if (flag.has_integer()) return std::to_string(flag.integer());
  return flag.has_natural() ? std::to_string(flag.natural()) : fmt::format("{}", flag.real());
}

Table flag_table(const records::Jvm& jvm) {
  using Row = const records::Flag*;
  static const Fields<Row> fields{
      {{"", "FLAG", "", 0, left}, [](Row flag) { return flag->name(); }},
      {{"", "VALUE"}, [](Row flag) { return flag_value(*flag); }},
  };
  std::vector<Row> rows(jvm.flags().pointer_begin(), jvm.flags().pointer_end());
  constexpr std::array<std::string_view, 10> first{
      "InitialHeapSize", "MaxHeapSize",      "MaxNewSize",        "MaxTenuringThreshold", "ParallelGCThreads",
      "ConcGCThreads",   "MaxGCPauseMillis", "UseCompressedOops", "AlwaysPreTouch",       "UseTransparentHugePages"};
  std::ranges::sort(rows, {}, [&](Row flag) {
    return std::pair(std::ranges::find(first, flag->name()), std::string_view(flag->name()));
  });
  return titled("Boolean and numeric -XX flags", "flag", Layout::rows, fields, std::move(rows));
}

std::vector<Table> gc_tables(const JvmHistory& history) {
  const analysis::GcStatistics& statistics = history.statistics;
  if (statistics.runs.empty() || history.process.jvm().tier() == records::Jvm::NO_PAUSES) return {};
  std::vector<Table> tables{gc_summary(0, statistics)};
  for (Table& table : gc_statistics_tables(statistics)) {
    if (table.type() != "long_stop") tables.push_back(std::move(table));  // The page lists those of any stretch.
  }
  return tables;
}

// The page adds samples up by itself, for any stretch.
std::vector<Table> census_tables(const JvmHistory& history) {
  if (!has_census(history)) return {};
  const SharedAllocations allocations(SharedAllocations(), &history.totals.allocations);
  std::vector<Table> tables{allocation_summary(allocations), allocated_classes(allocations, most_census_rows),
                            allocating_threads(allocations, most_census_rows)};
  tables.front().title = "Counted";
  return tables;
}

std::vector<Table> card_tables(const JvmHistory& history) {
  const analysis::CardSummary summary = history.cards.summary();
  if (summary.pauses == 0) return {};
  return {card_summary_table(history.pid, summary, history.process)};
}

std::vector<Table> counter_tables(const JvmHistory& history) {
  std::vector<Table> tables = pause_counter_tables(history.pid, history.process.counters(), history.pause_counters);
  tables.push_back(counter_table(history.pid, history.process.counters()));
  return tables;
}

}  // namespace

bool Report::add_loss(const records::Loss& loss) {
  const auto known = std::ranges::find(losses, loss.what(), &records::Loss::what);
  if (known != losses.end()) {
    known->set_count(known->count() + loss.count());
    return false;
  }
  losses.push_back(loss);
  return true;
}

bool has_census(const JvmHistory& history) {
  using enum analysis::Allocations::Basis;
  const auto basis = history.totals.allocations.basis;
  return basis != none && basis != sampled && basis != totals;
}

JvmReport jvm_report(const JvmHistory& history) {
  const records::Jvm& jvm = history.process.jvm();
  JvmReport report{
      jvm.main().empty() ? history.process.command() : jvm.main(),
      &history,
      report_findings(history),
      {{"allocation", "Allocation", census_tables(history)},
       {"collector", "Collector", gc_tables(history)},
       {"cards", "Card scanning", card_tables(history)},
       {"numa", "NUMA", history.placement ? placement_tables(history.pid, *history.placement) : std::vector<Table>()},
       {"counters", "Counters", counter_tables(history)},
       {"environment", "Environment", {environment_table(history), flag_table(jvm)}}}};
  for (Section& section : report.sections)
    std::erase_if(section.tables, [](const Table& table) { return table.size() == 0; });
  std::erase_if(report.sections, [](const Section& section) { return section.tables.empty(); });
  return report;
}

}  // namespace jvmscope::view
