// Tries each thing that capture relies on.
#pragma once

#include <string>
#include <vector>

#include "userspace/base/ids.hpp"
#include "userspace/base/result.hpp"

namespace jvmscope::capture {

struct Diagnosis {
  struct Check {
    std::string subject;
    Result<std::string> outcome;  // What was found, or how to get it.
  };

  std::vector<Check> checks;
  bool can_capture = false;
};

/// Really loads the programs, and attaches to each JVM for a moment.
Diagnosis diagnose(const std::vector<Pid>& jvms);

}  // namespace jvmscope::capture
