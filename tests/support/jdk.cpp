#include "tests/support/jdk.hpp"

#include <cstdlib>

namespace jvmscope::tests {

std::filesystem::path Jdk::home() const {
  if (release == 17) return "/usr/lib/jvm/java-17-openjdk-amd64";
  const char* root = std::getenv("JVMSCOPE_JDKS");
  return fmt::format("{}/jdk{}", root != nullptr ? root : "/opt/jvmscope", release);
}

bool Jdk::installed() const {
  return exists(home() / "bin/java");
}

Arguments Jdk::java(const Arguments& flags, const Arguments& class_and_arguments) const {
  return Arguments{home() / "bin/java", "-cp", JVMSCOPE_WORKLOADS} + flags + class_and_arguments;
}

std::ostream& operator<<(std::ostream& out, const Jdk& jdk) {
  return out << "jdk" << jdk.release;
}

std::string native_target(std::string_view name) {
  return std::filesystem::path(JVMSCOPE_WORKLOADS).parent_path() / "targets" / name;
}

bool under_ci() {
  const char* value = std::getenv("CI");
  return value != nullptr && std::string_view(value) == "true";
}

}  // namespace jvmscope::tests
