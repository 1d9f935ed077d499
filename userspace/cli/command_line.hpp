// The program's entry: finds the command, parses its options, runs it and reports what went wrong.
#pragma once

#include <string>
#include <vector>

namespace jvmscope::cli {

/// Returns the exit status.
int run_command_line(std::vector<std::string> arguments);

}  // namespace jvmscope::cli
