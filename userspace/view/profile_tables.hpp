// A profile as tables.
#pragma once

#include "userspace/analysis/profile.hpp"
#include "userspace/view/finding.hpp"

namespace jvmscope::view {

using analysis::Profile;

// The profile must outlive the tables.

Table profile_summary(const Profile& profile);

/// What was allocated, or waited for and who had it. Empty for the other events.
Table profile_classes(const Profile& profile, size_t limit);

/// Without `callers`, only the methods that have a weight of their own.
Table hot_methods(const Profile& profile, size_t limit, bool callers);
Table call_tree_table(const Profile& profile, bool by_thread);

/// Each thread's stacks, for programs.
Table profile_stacks(const Profile& profile, size_t limit);

std::vector<Finding> profile_findings(const Profile& profile);

}  // namespace jvmscope::view
