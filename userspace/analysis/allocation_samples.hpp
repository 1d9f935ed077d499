// What samples add to a census: an estimate of what it missed, and the stacks behind each class.
#pragma once

#include "userspace/analysis/allocations.hpp"

namespace jvmscope::analysis {

/// Shares each thread's part of `missed` bytes out as its samples are, and sets the errors.
void estimate_missed(int64_t missed, Allocations& allocations);

void find_sites(Allocations& allocations);

}  // namespace jvmscope::analysis
