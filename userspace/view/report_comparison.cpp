// What got worse from one run to another: the tables of `diff`, and what is newly wrong.
#include "userspace/view/diff_tables.hpp"
#include "userspace/view/phrases.hpp"
#include "userspace/view/report.hpp"

namespace jvmscope::view {
namespace {

constexpr size_t most_classes = 500;

// Times vary from run to run by more than sizes do.
constexpr double least_rise = 0.2;
constexpr double least_rise_ns = 50e6;

void add_time_findings(const analysis::RunDiff& diff, const JvmReport& before, const JvmReport& after,
                       std::vector<Finding>& findings) {
  const auto time_text = [](double ns) { return format_duration(static_cast<int64_t>(std::min(ns, 9e18))); };
  const auto add = [&](const char* id, const char* subject, const std::optional<analysis::Change>& change) {
    if (!change || change->delta() < std::max(least_rise_ns, least_rise * change->before)) return;
    const auto first = before.history->statistics.elapsed;
    const auto second = after.history->statistics.elapsed;
    findings.push_back(
        {id, fmt::format("{} rose from {} to {}.", subject, time_text(change->before), time_text(change->after)),
         first && second ? fmt::format("The runs took {} and {}.", duration_text(*first), duration_text(*second)) : "",
         ""});
  };
  add("more_cpu", "CPU time", diff.cpu_ns);
  add("more_lock_time", "Waiting for locks", diff.lock_ns);
  add("more_pause_time", "The time in GC pauses", diff.pause_ns);
  add("longer_pause", "The longest GC pause", diff.longest_pause_ns);
}

}  // namespace

Comparison compare(const JvmReport& before, const JvmReport& after) {
  const analysis::RunDiff diff = analysis::compare_runs(before.history->totals, after.history->totals, {});
  Comparison comparison{{"differences", "Differences", {total_deltas(diff), class_deltas(diff, most_classes)}},
                        diff_findings(diff)};
  std::erase_if(comparison.differences.tables, [](const Table& table) { return table.size() == 0; });
  // Their advice may name options that only `diff` has.
  for (Finding& finding : comparison.findings) {
    if (finding.advice.find("--per") != std::string::npos) finding.advice += " to `jvmscope diff`";
  }
  add_time_findings(diff, before, after, comparison.findings);
  for (const ReportFinding& finding : after.findings) {
    if (std::ranges::find(before.findings, finding.id, &Finding::id) != before.findings.end()) continue;
    comparison.findings.push_back({finding.id, "New: " + finding.message, finding.evidence, finding.advice});
  }
  return comparison;
}

}  // namespace jvmscope::view
