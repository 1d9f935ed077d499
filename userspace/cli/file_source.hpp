// Opens the files that a command was given, told apart by their content.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "userspace/records/source.hpp"

namespace jvmscope::cli {

/// What a command does with files that are not recordings.
enum class GcLogs { refuse, read, follow };

Result<std::unique_ptr<records::Source>> open_files(const std::vector<std::string>& paths, GcLogs logs);

}  // namespace jvmscope::cli
