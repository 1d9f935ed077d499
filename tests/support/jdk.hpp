// The JDKs that tests run on, and the conditions under which a test is skipped.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <filesystem>

#include "tests/support/child.hpp"

namespace jvmscope::tests {

struct Jdk {
  int release;

  /// Debian's JDK 17, or the place where scripts/install-jdks puts the others.
  std::filesystem::path home() const;
  bool installed() const;

  /// The command that runs a class of tests/workloads.
  Arguments java(const Arguments& flags, const Arguments& class_and_arguments) const;
};

inline constexpr Jdk default_jdk{17};
inline constexpr std::array all_jdks{Jdk{8}, Jdk{11}, Jdk{17}, Jdk{21}, Jdk{25}};

std::ostream& operator<<(std::ostream& out, const Jdk& jdk);

/// The path of a program or library of tests/targets.
std::string native_target(std::string_view name);

bool under_ci();

}  // namespace jvmscope::tests

/// Skips the test and says why. CI must run everything, so there it fails.
#define REQUIRE_THAT(condition, reason)                    \
  if (!(condition)) {                                      \
    if (::jvmscope::tests::under_ci()) FAIL() << (reason); \
    GTEST_SKIP() << (reason);                              \
  }

#define REQUIRE_ROOT() REQUIRE_THAT(geteuid() == 0, "loading BPF programs needs root")
#define REQUIRE_JDK(jdk) \
  REQUIRE_THAT((jdk).installed(), "no JDK at " + (jdk).home().string() + ": run scripts/install-jdks")
