// The JVM's own log of its safepoints and GC pauses, as the truth that live capture is compared with.
#pragma once

#include <optional>

#include "tests/support/jdk.hpp"

namespace jvmscope::tests {

struct LoggedSafepoint {
  std::string operation;  // JDK 8 does not say.
  double total_ns = 0;
  double reach_ns = 0;

  // Of the GC pause in it, if there was one.
  std::string gc_text;
  std::optional<double> gc_ns;
  std::optional<double> heap_before;
  std::optional<double> heap_after;
  double heap_unit = 0;  // The sizes are rounded down to this.
};

/// The flags that make a JDK log both to a file.
Arguments safepoint_log_flags(const Jdk& jdk, const std::string& path);

std::vector<LoggedSafepoint> read_safepoint_log(const std::string& path);

}  // namespace jvmscope::tests
