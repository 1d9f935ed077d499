// Starts a command as the user who ran sudo, and holds it back until it can be watched from its first instruction.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "userspace/base/descriptor.hpp"
#include "userspace/base/ids.hpp"

namespace jvmscope::host {

class Launch {
 public:
  /// Where the command's standard output goes.
  enum class Output { to_stdout, to_stderr };

  /// Forks. If the launch is destroyed without `release`, the command never runs.
  static Result<Launch> prepare(const std::vector<std::string>& command, Output output);

  Pid pid() const { return pid_; }

  /// The libjvm.so that the command is likely to load: that of its own JDK, or for a script, the default one.
  const std::optional<std::filesystem::path>& likely_libjvm() const { return likely_libjvm_; }

  /// Lets the command run. Fails if it cannot be executed.
  Result<> release();

  /// Waits for the command, and returns its exit status as a shell would.
  int wait();

 private:
  Launch() = default;

  Pid pid_{};
  Descriptor gate_;
  std::string program_;
  std::optional<std::filesystem::path> likely_libjvm_;
};

}  // namespace jvmscope::host
