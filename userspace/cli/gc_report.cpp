#include "userspace/cli/gc_report.hpp"

#include <algorithm>

#include "userspace/cli/jvm_roster.hpp"
#include "userspace/cli/values.hpp"
#include "userspace/view/gc_findings.hpp"
#include "userspace/view/gc_sizing_tables.hpp"
#include "userspace/view/gc_summary.hpp"
#include "userspace/view/print_gc_stats.hpp"

namespace jvmscope::cli {
namespace {

using analysis::PrintGcStats;

Result<PrintGcStats::Row> parse_row(std::string_view name) {
  if (const auto row = PrintGcStats::row_named(name)) return *row;
  return fail_usage("PrintGCStats has no row \"{}\": try gen0t, gen1t, alloc, promo or used", name);
}

Result<size_t> parse_count_up_to(size_t most, std::string_view text) {
  const size_t count = TRY(parse_count(text));
  if (count < 1 || count > most) return fail_usage("it must be from 1 to {}", most);
  return count;
}

}  // namespace

void GcReport::declare(std::vector<Option>& options, OutputOptions& output) {
  output.formats.emplace_back("printgcstats");
  options.insert(
      options.end(),
      {flag("-f,--follow", "Wait at the end of a GC log for more, until Ctrl-C", follow_),
       flag("--pauses", "List each pause of a GC log in text too", pauses_asked_),
       flag("--summary", "Leave out the line for each pause", summary_only_),
       option("--max-pause", "TIME", "Exit with 3 if a pause is longer, such as 200ms", gates_.max_pause, parse_limit),
       option("--max-p99", "TIME", "Likewise for the 99th percentile of the GC pauses", gates_.max_p99, parse_limit),
       option("--max-overhead", "PERCENT", "Likewise for the share of the time in pauses, such as 10%",
              gates_.max_overhead, parse_percentage),
       option("--rate", "N", "Transactions a second in this run: gives the bytes per transaction", sizing_.rate,
              parse_positive_number),
       option("--target-rate", "N", "Estimate the collections at this many", sizing_.target_rate,
              parse_positive_number),
       option("--young", "SIZE", "Estimate them with this -Xmn, such as 2g", sizing_.young_bytes, parse_size),
       option("--ncpu,--cpus", "N", "printgcstats: the CPUs of the machine that ran the JVM", cpus_,
              std::bind_front(parse_count_up_to, 1 << 16)),
       flag("--verbose", "printgcstats: also print each sample", verbose_),
       option("--plot", "ROW", "printgcstats: print only the samples of this row, for plotting", plot_, parse_row),
       option("--plotcolumns,--plot-columns", "N", "printgcstats: 1 to 4 of start, value, end, value", plot_columns_,
              std::bind_front(parse_count_up_to, 4))});
}

Result<> GcReport::prepare(const OutputOptions& options, SessionOptions& session) {
  session.gc_logs = follow_ ? GcLogs::follow : GcLogs::read;
  is_text_ = options.chosen_format() == "text";
  imitates_ = options.chosen_format() == "printgcstats";
  if (sizing_.target_rate && !sizing_.rate)
    return fail_usage("--target-rate needs --rate, the transactions a second of this run");
  if (sizing_.any() && !is_text_ && options.chosen_format() != "json")
    return fail_usage("sizing needs --format text or json");
  if (!imitates_) {
    if (cpus_ || verbose_ || plot_ || plot_columns_ > 0)
      return fail_usage("--cpus, --verbose and --plot belong to --format printgcstats");
    return {};
  }
  if (!cpus_ && !plot_)
    return fail_usage("--format printgcstats needs --cpus, the CPUs of the machine that ran the JVM");
  if (!plot_) print_gc_stats_.interval = std::exchange(session.interval, std::nullopt);
  return {};
}

void GcReport::start(Output& output) {
  print_gc_stats_.on_interval = [&](const PrintGcStats::Interval& interval) {
    output.write(view::print_gc_stats_interval(interval, static_cast<int>(*cpus_)));
  };
  if (!plot_ && !verbose_) return;
  print_gc_stats_.on_sample = [&](const PrintGcStats::Sample& sample) {
    if (!plot_) output.write(view::print_gc_stats_sample(sample));
    if (plot_ == sample.row) output.write(view::print_gc_stats_point(sample, static_cast<int>(plot_columns_)));
  };
}

void GcReport::add(const records::Record& record) {
  statistics_[JvmRoster::key_of(record)].add(record);
  if (imitates_) print_gc_stats_.add(record);
}

Result<int> GcReport::finish(Output& output) {
  if (statistics_.empty()) return fail("no JVM's pauses could be seen: `jvmscope doctor PID` says why");
  if (imitates_ && statistics_.size() > 1)
    return fail_usage("--format printgcstats is for one JVM, and the source has {}", statistics_.size());
  int status = done;
  for (auto& [key, statistics] : statistics_) {
    statistics.has_gaps = has_gaps_;
    statistics.finish();
    if (statistics.runs.empty() && key.pid == 0) return fail("no GC record lies between --from and --to");
    if (!statistics.runs.empty()) status = std::max(status, TRY(print(key.pid, statistics, output)));
  }
  return status;
}

Result<int> GcReport::print(int32_t pid, const analysis::GcStatistics& statistics, Output& output) const {
  const auto print_all = [&](const std::vector<view::Table>& tables) {
    for (const view::Table& table : tables) output.print(table);
  };
  const auto verdicts = judge(gates_, statistics);
  const auto sizing = sizing_.any() ? size_heap(sizing_, gates_, *statistics.main_run()) : analysis::Sizing();

  if (!imitates_) {
    // A person reads on to what needs doing. A program finds the summary on the last line.
    if (is_text_) print_all(view::gc_charts(*statistics.main_run()));
    print_all(view::gc_statistics_tables(statistics));
    if (is_text_) output.print(view::gc_summary(pid, statistics));
    output.print(view::finding_table(view::gc_findings(statistics)));
    if (sizing) print_all(view::sizing_tables(*sizing));
    if (verdicts) print_all(view::gate_tables(*verdicts));
    if (!is_text_) output.print(view::gc_summary(pid, statistics));
  } else if (!plot_) {
    output.write(view::print_gc_stats_table(print_gc_stats_.table(), static_cast<int>(*cpus_)));
  }

  // What was measured is worth having, even if a question about it has no answer.
  TRY(output.flush());
  int status = sizing ? done : report(sizing.error());
  if (!verdicts) return report(verdicts.error());
  for (const analysis::GateVerdict& verdict : *verdicts) {
    if (!verdict.exceeded()) continue;
    notify(view::describe_excess(verdict));
    status = gate_exceeded;
  }
  return status;
}

}  // namespace jvmscope::cli
