// A pause drawn in text: a lane for each thread, its phases, and its account.
#pragma once

#include <string>
#include <vector>

#include "userspace/analysis/pause_verdict.hpp"

namespace jvmscope::view {

inline constexpr std::array<std::string_view, analysis::PauseAccount::part_count> part_names{"reach", "serial",
                                                                                             "parallel", "wake"};

inline constexpr std::array<std::string_view, analysis::PauseAccount::use_count> use_names{
    "running", "sharing", "runqueue", "throttled", "stolen", "blocked", "faulting", "reclaiming", "unaccounted"};

/// Lines of about 100 characters.
std::vector<std::string> draw_pause(const records::Pause& pause, const analysis::PauseAccount& account);

}  // namespace jvmscope::view
