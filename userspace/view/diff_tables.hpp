// The tables of `diff`.
#pragma once

#include "userspace/analysis/run_diff.hpp"
#include "userspace/view/finding.hpp"

namespace jvmscope::view {

/// A row for each figure that both runs have: bytes, objects, CPU time, lock time and pauses.
Table total_deltas(const analysis::RunDiff& diff);

/// Past `limit` rows, those that changed least are left out.
Table class_deltas(const analysis::RunDiff& diff, size_t limit);

std::vector<Finding> diff_findings(const analysis::RunDiff& diff);

/// "allocation rose by 1,600,000 bytes (0.0977%)". The difference must have `bytes`.
std::string describe_growth(const analysis::RunDiff& diff);

}  // namespace jvmscope::view
