// Programs from Debian's packages, with no JVM flags, under as much load as they can take.
#pragma once

#include <optional>

#include "tests/support/jdk.hpp"
#include "tests/support/scratch.hpp"

namespace jvmscope::tests {

class RealProgram {
 public:
  virtual ~RealProgram() = default;

  /// Works for a second or so, and returns its throughput.
  virtual double work() = 0;

  Child& jvm() { return *jvm_; }

 protected:
  Scratch scratch_;
  std::optional<Child> jvm_;
};

/// Serves one of its example servlets to wrk, over loopback.
class Tomcat final : public RealProgram {
 public:
  explicit Tomcat(const Arguments& flags = {});
  double work() override;

 private:
  std::string url_;
};

/// A database in a file, embedded in the Bank workload.
class H2 final : public RealProgram {
 public:
  H2();
  double work() override { return std::stod(jvm_->ask("1000")); }
};

/// Compiles the JDK's module java.xml, of half a million lines, again and again in one JVM.
class Javac final : public RealProgram {
 public:
  Javac();
  double work() override { return std::stod(jvm_->ask("")); }
};

}  // namespace jvmscope::tests
