// A pid namespace of a test's own, in which a view of the whole host sees only what the test has started.
#pragma once

#include "tests/support/child.hpp"

namespace jvmscope::tests {

class PidNamespace {
 public:
  PidNamespace();

  /// The command that runs another inside.
  Arguments inside(const Arguments& command) const;

  /// Of what a child that was started with `inside` runs: its pid as the test sees it, and as the namespace does.
  static Pid outer_pid(const Child& child);
  static std::string inner_pid(const Child& child);

  /// Sends it a signal.
  static void signal(const Child& child, int signal_number);

 private:
  Child holder_;
};

}  // namespace jvmscope::tests
