// A verdict in words: its evidence in figures, and one piece of advice.
#pragma once

#include <string>

#include "userspace/analysis/pause_verdict.hpp"

namespace jvmscope::view {

struct VerdictText {
  std::string evidence;
  std::string advice;  // Empty where nothing is wrong, or nothing is known.
};

VerdictText put_in_words(const records::Record& record, const records::Process& process,
                         const analysis::Explanation& explanation);

/// "pid 42", or that the pid cannot be known.
std::string pid_text(const records::CpuHolder& holder);

/// The entries of a map of times, longest first.
std::vector<std::pair<uint32_t, int64_t>> longest_first(const std::map<uint32_t, int64_t>& times);

}  // namespace jvmscope::view
