// Ranks what every view has found, and adds what only a whole run shows: what its pauses and its pools lost time to.
#include <cctype>

#include "userspace/view/allocation_tables.hpp"
#include "userspace/view/card_findings.hpp"
#include "userspace/view/gc_findings.hpp"
#include "userspace/view/phrases.hpp"
#include "userspace/view/placement_tables.hpp"
#include "userspace/view/profile_tables.hpp"
#include "userspace/view/report.hpp"
#include "userspace/view/verdict_text.hpp"

namespace jvmscope::view {
namespace {

using analysis::JvmHistory;
using analysis::Verdict;
using Findings = std::vector<ReportFinding>;

// docs/reference/report.md gives these thresholds.
constexpr double least_pause_share = 0.005;
constexpr int64_t least_pause_delay_ns = 50'000'000;
constexpr int64_t least_scan_ns = 5'000'000;
constexpr double least_scan_share = 0.01;
constexpr double least_pool_share = 0.25;
constexpr double least_waiting_threads = 0.1;

// Of advice that has no cost in time to be ranked by.
constexpr double gravity_of_tuning = 0.02;

double ratio(int64_t part, int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<int64_t>(whole, 1));
}

void add_gc_findings(const JvmHistory& history, Findings& findings) {
  constexpr std::array<std::string_view, 7> grave{"growing_live_set",        "class_leak",         "heap_too_small",
                                                  "concurrent_mode_failure", "evacuation_failure", "promotion_failure",
                                                  "allocation_stalls"};
  const bool knows_causes = !findings.empty();
  for (Finding& finding : gc_findings(history.statistics)) {
    if (finding.id == "real_above_cpu" && knows_causes) continue;
    const double gravity = std::ranges::find(grave, finding.id) != grave.end() ? 1 : gravity_of_tuning;
    const std::string_view section = finding.id == "class_leak" ? "classes" : "collector";
    findings.push_back({std::move(finding), gravity, section});
  }
}

void add_pause_findings(const JvmHistory& history, Findings& findings) {
  // In the order of Verdict.
  constexpr std::array causes{"",
                              "Operations other than GC",
                              "A thread that was slow to stop",
                              "Waiting for a CPU",
                              "The CPU quota",
                              "Blocking I/O",
                              "Page faults",
                              "A shortage of memory",
                              "Something unexplained"};
  for (const auto& [verdict, tally] : history.pauses.verdicts) {
    const double share = ratio(tally.cause_ns, history.clock.now_ns());
    const analysis::Explanation& worst = *tally.longest.explanation;
    if (verdict == Verdict::gc_work || (share < least_pause_share && worst.cause_ns < least_pause_delay_ns)) continue;
    const VerdictText words = put_in_words(tally.longest.record, history.process, worst);
    Finding finding{fmt::format("pauses_{}", name_of(verdict)),
                    fmt::format("{} kept the application stopped for {} in {}, {} of the run.",
                                causes.at(static_cast<size_t>(verdict)), format_duration(tally.cause_ns),
                                count_text(tally.total.pauses, "pause"), percent_text(share)),
                    fmt::format("The longest took {}: {}.", format_duration(tally.total.longest_ns), words.evidence),
                    sentence(words.advice)};
    // One long pause in a quiet hour is a small share of it, and still what users notice.
    findings.push_back({std::move(finding), std::min(std::max(share, ratio(worst.cause_ns, 2'000'000'000)), 0.99),
                        "pauses", tally.longest.number});
  }
}

void add_overhead_finding(const JvmHistory& history, Findings& findings) {
  const auto found = history.pauses.verdicts.find(Verdict::gc_work);
  const analysis::Distribution all = history.statistics.pauses.collections.sum();
  const bool has_verdicts = !history.pauses.verdicts.empty();
  const int64_t work_ns = !has_verdicts                            ? all.total().count()
                          : found == history.pauses.verdicts.end() ? 0
                                                                   : found->second.cause_ns;
  const auto elapsed = history.statistics.elapsed;
  if (!elapsed || all.count() < 10 || ratio(work_ns, elapsed->count()) < 0.1) return;
  const double share = ratio(work_ns, elapsed->count());
  findings.push_back(
      {{"gc_overhead",
        fmt::format("Collecting garbage kept the application stopped for {} of the run.", percent_text(share)),
        fmt::format("There were {} GC pauses, of {} on average.", all.count(), duration_text(all.mean())),
        "Allocate less, or give the young generation more room: `jvmscope gc --young SIZE` estimates the effect."},
       std::min(share, 0.99),
       "collector"});
}

// `cards` always says what bounds the scan, since it was asked. Here that is news only if the scan matters.
void add_card_findings(const JvmHistory& history, Findings& findings) {
  const analysis::CardSummary summary = history.cards.summary();
  const int64_t scan_ns = summary.typical.scan_ns.value_or(0);
  const double share = ratio(scan_ns * summary.pauses, history.clock.now_ns());
  if (scan_ns < least_scan_ns && share < least_scan_share) return;
  for (Finding& finding : card_findings(summary, history.process)) {
    findings.push_back({std::move(finding), std::clamp(share, gravity_of_tuning, 0.99), "cards"});
  }
}

struct Wait {
  records::Microstate state;
  const char* id;
  const char* words;
  const char* advice;
  std::string_view section;
};

constexpr std::array waits{
    Wait{records::LOCK, "lock_contention", "waiting for locks",
         "`jvmscope profile -e lock` names the locks, and who holds them.", "locks"},
    Wait{records::THROTTLED, "cpu_throttling", "held back by the CPU quota",
         "Raise the quota of the JVM's cgroup, or run fewer threads.", "threads"},
    Wait{records::RUNQUEUE, "cpu_shortage", "waiting for a CPU",
         "Give the JVM more CPUs, or run fewer threads. `jvmscope prstat -m` shows who else uses them.", "threads"},
    Wait{records::IO, "disk_waits", "waiting for a disk", "`jvmscope profile -e offcpu` shows which calls wait.",
         "threads"},
    Wait{records::FAULT, "fault_waits", "blocked in page faults",
         "Look for swapping, or for mapped files that do not fit in memory.", "threads"},
};

void add_thread_findings(const JvmHistory& history, Findings& findings) {
  const std::vector<analysis::Work>& pools = history.threads.pool_totals;
  for (const Wait& wait : waits) {
    std::optional<ReportFinding> worst;
    int64_t worst_ns = 0;
    for (size_t pool = 0; pool < pools.size(); ++pool) {
      const records::StateTimes& states = pools[pool].states;
      const int64_t lost_ns = states[wait.state];
      const double share = ratio(lost_ns, states.total() - states[records::WAIT] - states[records::SLEEP]);
      const double threads = ratio(lost_ns, history.clock.now_ns());
      const auto& label = history.threads.labels.all()[pool];
      if (label.kind != records::JAVA || share < least_pool_share || threads < least_waiting_threads ||
          lost_ns <= worst_ns)
        continue;
      worst_ns = lost_ns;
      worst = {
          {wait.id, fmt::format("{} spent {} of its working time {}.", label.name, percent_text(share), wait.words),
           fmt::format("That is {} in all, or {:.1f} threads at any moment, against {} on a CPU.",
                       format_duration(lost_ns), threads, format_duration(states.cpu())),
           wait.advice},
          0.99 * share * std::min(threads, 1.0),
          wait.section};
    }
    if (worst) findings.push_back(*std::move(worst));
  }
}

}  // namespace

std::string sentence(std::string text) {
  if (text.empty()) return text;
  text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  return text.ends_with('.') ? text : text + '.';
}

Findings report_findings(const JvmHistory& history) {
  Findings findings;
  add_pause_findings(history, findings);
  add_gc_findings(history, findings);
  add_overhead_finding(history, findings);
  add_thread_findings(history, findings);
  add_card_findings(history, findings);
  const auto add_tuning = [&](std::vector<Finding> found, std::string_view section) {
    for (Finding& finding : found) findings.push_back({std::move(finding), gravity_of_tuning, section});
  };
  if (history.placement) add_tuning(placement_findings(*history.placement, history.process), "numa");
  if (has_census(history)) add_tuning(allocation_findings(history.totals.allocations), "allocation");
  add_tuning(profile_findings(history.locks), "locks");
  std::ranges::stable_sort(findings, std::greater(), &ReportFinding::gravity);
  return findings;
}

}  // namespace jvmscope::view
