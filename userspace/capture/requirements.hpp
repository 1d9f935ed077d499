// What capturing needs of the host. Each error is one line that says how to get what is missing.
#pragma once

#include "userspace/base/result.hpp"

namespace jvmscope::capture {

/// Root, or the capabilities that stand in for it.
Result<> check_privileges();

Result<> check_btf();
Result<> check_uprobes();

}  // namespace jvmscope::capture
