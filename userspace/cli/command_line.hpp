// The program's entry: finds the command, parses its options, runs it and reports what went wrong. It also describes
// the command line, for the man page and the shells.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace jvmscope::cli {

/// Returns the exit status.
int run_command_line(std::vector<std::string> arguments);

struct OptionHelp {
  std::vector<std::string> names;  // "-d", "--duration"
  std::string value_name;          // Empty for a flag, and in brackets if the value may be left out.
  std::string text;
};

/// What --help says of the program, or of one of its commands.
struct Help {
  std::string name;
  std::string summary;
  std::optional<OptionHelp> operands;  // Which have no names.
  std::vector<OptionHelp> options;
  std::string footer;
  std::vector<Help> commands;
};

Help describe_command_line();

}  // namespace jvmscope::cli
