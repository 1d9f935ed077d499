#include "userspace/analysis/pause_verdict.hpp"

#include <algorithm>

namespace jvmscope::analysis {
namespace {

using enum PauseAccount::Use;

// Any busy machine costs a thread a time slice now and then, and every JVM touches some pages for the first time.
// Delays shorter than these are not worth a diagnosis.
constexpr int64_t least_delay_ns = 4'000'000;
constexpr int64_t least_estimated_delay_ns = 10'000'000;

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"gc_work",    "vm_operation", "slow_thread", "cpu_starved", "throttled",
                             "blocked_io", "page_faults",  "reclaim",     "unexplained"};
  return names.at(static_cast<size_t>(verdict));
}

std::optional<Explanation> explain(const records::Record& record, const records::Process& process) {
  const auto account = account_for(record, process);
  if (!account) return std::nullopt;

  const int64_t doubtful_ns = account->estimated_fault_ns < least_estimated_delay_ns ? account->estimated_fault_ns : 0;
  int64_t faults_ns = account->total(faulting) - doubtful_ns;
  int64_t reclaim_ns = account->total(reclaiming);
  // Under a memory limit every fault has to make room, and brings back a page that reclaim took a moment ago.
  if (reclaim_ns * 5 >= faults_ns) reclaim_ns += std::exchange(faults_ns, 0);

  const std::array<std::pair<int64_t, Verdict>, 7> delays{{
      {account->straggler_ns, Verdict::slow_thread},
      {account->total(runqueue) + account->total(stolen), Verdict::cpu_starved},
      {account->total(throttled), Verdict::throttled},
      {account->total(blocked), Verdict::blocked_io},
      {faults_ns, Verdict::page_faults},
      {reclaim_ns, Verdict::reclaim},
      {account->total(unaccounted), Verdict::unexplained},
  }};
  int64_t delay_ns = 0;
  for (const auto& [ns, verdict] : delays) delay_ns += ns;
  const int64_t undelayed_ns = record.pause().total_ns() - delay_ns;
  const int64_t work_ns = undelayed_ns - account->overtaken_ns();

  // A delay counts if it made the pause half as long again.
  if (delay_ns < least_delay_ns || delay_ns * 2 < undelayed_ns) {
    return Explanation{*account, record.pause().has_collection() ? Verdict::gc_work : Verdict::vm_operation, work_ns,
                       work_ns};
  }
  const auto [largest_ns, verdict] = std::ranges::max(delays);
  const bool dominates = largest_ns * 5 >= delay_ns * 3;
  return Explanation{*account, dominates ? verdict : Verdict::unexplained, dominates ? largest_ns : delay_ns, work_ns};
}

void VerdictTotal::add(int64_t ns) {
  ++pauses;
  total_ns += ns;
  longest_ns = std::max(longest_ns, ns);
}

}  // namespace jvmscope::analysis
