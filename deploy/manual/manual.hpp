// The help of the command line in other forms: a man page, and completions for two shells.
#pragma once

#include <string>
#include <string_view>

#include "userspace/cli/command_line.hpp"

namespace jvmscope::manual {

std::string man_page(const cli::Help& program);
std::string bash_completion(const cli::Help& program);
std::string zsh_completion(const cli::Help& program);

}  // namespace jvmscope::manual
