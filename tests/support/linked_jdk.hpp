// A JDK of links to the real one, but for its launcher and its libjvm.so, which a test may then change.
#pragma once

#include "tests/support/jdk.hpp"
#include "tests/support/scratch.hpp"

namespace jvmscope::tests {

class LinkedJdk {
 public:
  LinkedJdk() {
    run({"cp", "--recursive", "--symbolic-link", default_jdk.home(), home()});
    for (const char* file : {"bin/java", "lib/libjli.so", "lib/server/libjvm.so"}) {
      std::filesystem::remove(home() / file);
      std::filesystem::copy(default_jdk.home() / file, home() / file);
    }
  }

  std::filesystem::path home() const { return scratch_.path() / "jdk"; }
  std::string libjvm() const { return home() / "lib/server/libjvm.so"; }

  Arguments java(const Arguments& flags, const Arguments& class_and_arguments) const {
    Arguments command = default_jdk.java(flags, class_and_arguments);
    command.front() = home() / "bin/java";
    return command;
  }

 private:
  Scratch scratch_;
};

}  // namespace jvmscope::tests
