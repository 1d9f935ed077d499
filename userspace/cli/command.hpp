// A command and its options, described apart from the library that parses them, which is slow to compile.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "userspace/base/result.hpp"

namespace jvmscope::cli {

enum ExitStatus : int { done = 0, failed = 1, wrong_usage = 2, gate_exceeded = 3 };

struct Option {
  std::string names;                                       // "-d,--duration"
  std::string value_name;                                  // Empty for a flag.
  std::string help;                                        // Empty to hide it.
  std::function<Result<>(const std::string& value)> take;  // Called for each time that it is given.
  std::string implied_value{};                             // If it has one, its value may be left out.
};

inline Option flag(std::string names, std::string help, bool& target) {
  return {std::move(names), "", std::move(help), [&target](const std::string&) {
            target = true;
            return Result<>();
          }};
}

/// `parse` turns the text into a Result of something that `target` can be assigned.
template <class T, class Parse>
Option option(std::string names, std::string value_name, std::string help, T& target, Parse parse) {
  return {std::move(names), std::move(value_name), std::move(help),
          [&target, parse](const std::string& text) -> Result<> {
            target = TRY(parse(text));
            return {};
          }};
}

struct Operands {
  std::vector<std::string> words;
  std::vector<std::string> launch;  // What follows "--".
};

struct Usage {
  std::string name;
  std::string summary;
  std::string operands_name;  // Empty if it takes none.
  std::string operands_help;
  std::vector<Option> options;
  std::vector<std::string> footer{};
};

class Command {
 public:
  virtual ~Command() = default;

  /// The options write to the command.
  virtual Usage usage() = 0;

  /// Returns the exit status.
  virtual Result<int> run(const Operands& operands) = 0;
};

std::unique_ptr<Command> ps_command();
std::unique_ptr<Command> doctor_command();
std::unique_ptr<Command> top_command();
std::unique_ptr<Command> prstat_command();
std::unique_ptr<Command> gc_command();
std::unique_ptr<Command> cards_command();
std::unique_ptr<Command> numa_command();
std::unique_ptr<Command> membench_command();
std::unique_ptr<Command> stacks_command();
std::unique_ptr<Command> profile_command();
std::unique_ptr<Command> alloc_command();
std::unique_ptr<Command> diff_command();
std::unique_ptr<Command> record_command();
std::unique_ptr<Command> report_command();
std::unique_ptr<Command> serve_command();

}  // namespace jvmscope::cli
