// What capturing needs of the host. Each error is one line that says how to get what is missing.
#pragma once

#include "userspace/base/result.hpp"

namespace jvmscope::capture {

/// Root, or the capabilities that stand in for it.
Result<> check_privileges();

/// The capabilities without which some details are missing.
Result<> check_further_privileges();

/// What to add when the kernel has just refused a perf event. Debian's do so to all but CAP_SYS_ADMIN.
std::string_view advice_on_refusal();

/// A JVM may live in any time namespace, but jvmscope's own clock must be the kernel's.
Result<> check_clock();

Result<> check_btf();
Result<> check_uprobes();

}  // namespace jvmscope::capture
