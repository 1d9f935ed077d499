// A JDK with flags, as the parameter of a test.
#pragma once

#include "tests/support/jdk.hpp"

namespace jvmscope::tests {

struct Configuration {
  std::string name;
  Jdk jdk;
  Arguments flags;
};

inline std::vector<Configuration> collectors_without_eden() {
  return {
      {"Zgc", {17}, {"-XX:+UseZGC"}},
      {"GenerationalZgc", {25}, {"-XX:+UseZGC"}},
      {"Shenandoah", {21}, {"-XX:+UseShenandoahGC"}},
      {"Epsilon", {17}, {"-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC", "-Xlog:disable"}},
  };
}

/// Those that no JDK picks by itself.
inline std::vector<Configuration> rarer_collectors() {
  std::vector<Configuration> all = collectors_without_eden();
  all.push_back({"Cms", {8}, {"-XX:+UseConcMarkSweepGC"}});
  return all;
}

class Configured : public testing::TestWithParam<Configuration> {
 public:
  static std::string name_of(const testing::TestParamInfo<Configuration>& test) { return test.param.name; }

 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    REQUIRE_JDK(GetParam().jdk);
  }
};

}  // namespace jvmscope::tests
