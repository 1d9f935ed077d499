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

/// "running", "waiting for a CPU" and so on.
std::string_view activity_name(records::Stretch::Activity activity);

/// Who had the CPU, or where the thread was blocked. Empty if that does not apply, or is not known.
std::string stretch_detail(const records::Stretch& stretch, const records::Pause& pause);

/// What goes below the drawing: the pause's account, and who or what held it up.
std::vector<std::string> describe_pause(const records::Pause& pause, const analysis::PauseAccount& account);

/// Lines of about 100 characters.
std::vector<std::string> draw_pause(const records::Pause& pause, const analysis::PauseAccount& account);

}  // namespace jvmscope::view
