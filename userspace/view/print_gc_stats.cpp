#include "userspace/view/print_gc_stats.hpp"

#include <fmt/format.h>

namespace jvmscope::view {
namespace {

using Stats = analysis::PrintGcStats;

std::string label(Stats::Row row) {
  return fmt::format("{}({})", Stats::name(row), Stats::is_size(row) ? "MB" : "s");
}

std::string ratios(const Stats::Table& table, int cpus) {
  const auto total = [&](Stats::Row row) { return table.rows[row].total; };
  const double elapsed = table.last_stamp - *table.first_stamp;
  const double cpu_time = elapsed * cpus;
  // The table of an interval has no row GC.
  const double sequential = cpus * (table.rows[Stats::GC].count > 0 ? total(Stats::GC)
                                                                    : total(Stats::gen0t) + total(Stats::gen1t) +
                                                                          total(Stats::cmsIM) + total(Stats::cmsRM));
  const double concurrent = total(Stats::cmsCM) + total(Stats::cmsCP) + total(Stats::cmsCS) + total(Stats::cmsCR);

  const auto line = [](std::string_view name, double part, double whole, bool is_rate) {
    return fmt::format("{:<21} = {:10.3f} {:<2} / {:10.3f} s  = {:7.3f}{}\n", name, part, is_rate ? "MB" : "s", whole,
                       whole == 0 ? 0 : (is_rate ? 1 : 100) * part / whole, is_rate ? " MB/s" : "%");
  };
  return "\n" + line("alloc/elapsed_time", total(Stats::alloc), elapsed, true) +
         line("alloc/tot_cpu_time", total(Stats::alloc), cpu_time, true) +
         line("alloc/mut_cpu_time", total(Stats::alloc), cpu_time - sequential - concurrent, true) +
         line("promo/elapsed_time", total(Stats::promo), elapsed, true) +
         line("promo/gc0_time", total(Stats::promo), total(Stats::gen0t), true) +
         line("gc_seq_load", sequential, cpu_time, false) + line("gc_conc_load", concurrent, cpu_time, false) +
         line("gc_tot_load", sequential + concurrent, cpu_time, false);
}

}  // namespace

std::string print_gc_stats_table(const Stats::Table& table, int cpus) {
  std::string text = fmt::format("\n{:<11}  {:>7}  {:>13}  {:>12}  {:>12}  {:>9}\n", "what", "count", "total", "mean",
                                 "max", "stddev");
  for (size_t index = 0; index < table.rows.size(); ++index) {
    const Stats::Moments& row = table.rows[index];
    if (row.count == 0) continue;
    text += fmt::format("{:<11}  {:7}  {:13.3f}  {:12.5f}  {:12.3f}  {:9.4f}\n", label(static_cast<Stats::Row>(index)),
                        row.count, row.total, row.mean(), row.max, row.deviation());
  }
  return table.first_stamp ? text + ratios(table, cpus) : text;
}

std::string print_gc_stats_interval(const Stats::Interval& interval, int cpus) {
  return fmt::format("\ninterval={}, time={:.3f} secs, line={}\n{}", interval.number, interval.stamp, interval.line,
                     print_gc_stats_table(interval.table, cpus));
}

std::string print_gc_stats_sample(const Stats::Sample& sample) {
  return fmt::format("{}:{}:{:.7f}\n", label(sample.row), sample.line, sample.value);
}

std::string print_gc_stats_point(const Stats::Sample& sample, int columns) {
  const bool is_size = Stats::is_size(sample.row);
  const std::array point{sample.stamp, sample.value, sample.stamp + (is_size ? 0 : sample.value), sample.value};
  if (columns == 0) columns = is_size ? 2 : 4;
  // One column alone is the value: a list of times would say nothing about the row.
  const auto first = point.begin() + (columns == 1 ? 1 : 0);
  return fmt::format("{:.7f}\n", fmt::join(first, first + columns, " "));
}

}  // namespace jvmscope::view
