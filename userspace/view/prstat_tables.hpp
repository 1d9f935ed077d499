// The tables of `prstat`, with Solaris's columns.
#pragma once

#include <set>

#include "userspace/analysis/thread_activity.hpp"
#include "userspace/view/table.hpp"

namespace jvmscope::view {

struct PrstatOptions {
  enum class SortKey { cpu, priority, resident, size, time };

  bool microstates = false;
  bool per_thread = false;
  bool numeric_users = false;
  bool processes = true;  // Which of the two tables are shown.
  bool users = false;

  SortKey sort = SortKey::cpu;
  bool ascending = false;
  size_t rows = 15;
  size_t user_rows = 5;

  // An empty set selects everything.
  std::set<uint32_t> effective_uids;
  std::set<uint32_t> real_uids;
  std::set<uint32_t> cpus;
};

/// One report. The tables point into `round`, and the last has the line of totals as its footer.
std::vector<Table> prstat_report(const std::vector<analysis::Interval>& round, const PrstatOptions& options);

/// A cell as Solaris prints it.
std::string format_prstat_cell(const Cell& cell);

/// Three characters: "999", "12K", ".3M".
std::string format_prstat_count(int64_t count);

}  // namespace jvmscope::view
