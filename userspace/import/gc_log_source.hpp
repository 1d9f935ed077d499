// GC logs as a source of records. docs/reference/gc-logs.md says what it reads.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "userspace/records/source.hpp"

namespace jvmscope::import {

/// Reads the files in the order of their first time stamps. "-" is the standard input.
/// With `follow`, it waits at the end of the newest one for more, until it is stopped.
Result<std::unique_ptr<records::Source>> open_gc_logs(const std::vector<std::string>& paths, bool follow = false);

}  // namespace jvmscope::import
