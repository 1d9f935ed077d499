// Why a pause took as long as it did. A wrong cause is worse than none, so a cause must account for most of the delay.
#pragma once

#include <string_view>

#include "userspace/analysis/pause_account.hpp"

namespace jvmscope::analysis {

enum class Verdict {
  gc_work,
  vm_operation,
  slow_thread,
  cpu_starved,
  throttled,
  blocked_io,
  page_faults,
  reclaim,
  unexplained,
};

std::string_view name_of(Verdict verdict);

struct Explanation {
  PauseAccount account;
  Verdict verdict;
  int64_t cause_ns;  // What the verdict's cause took.
  int64_t work_ns;   // What the operation itself took.
};

/// Nothing for a pause without lanes.
std::optional<Explanation> explain(const records::Record& record, const records::Process& process);

/// Pause time by verdict.
struct VerdictTotal {
  int64_t pauses = 0;
  int64_t total_ns = 0;
  int64_t longest_ns = 0;

  void add(int64_t ns);
};

using VerdictTotals = std::map<Verdict, VerdictTotal>;

}  // namespace jvmscope::analysis
