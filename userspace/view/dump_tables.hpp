// A thread dump, as a table for programs and as jstack's text for people and for dump analysers.
#pragma once

#include "userspace/analysis/thread_dump.hpp"
#include "userspace/view/finding.hpp"

namespace jvmscope::view {

/// The dump must outlive the table.
Table stack_table(int32_t pid, const records::ThreadDump& dump, bool fold);

std::vector<Finding> deadlock_findings(const records::ThreadDump& dump);

/// A line of jstack's text, without the tab that may start it. It is not made safe for a terminal here.
struct DumpLine {
  bool indented;
  std::string text;
};

/// The threads' states, frames and locks.
std::vector<DumpLine> thread_lines(const records::ThreadDump& dump, bool fold);

std::vector<DumpLine> deadlock_lines(const records::ThreadDump& dump);

}  // namespace jvmscope::view
