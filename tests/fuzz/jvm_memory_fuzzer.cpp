// The input is a list of lies about the memory of a real JVM, which the symbolizer then attaches to and reads.
#include <deque>

#include "tests/support/frozen_jvm.hpp"

using namespace jvmscope::tests;

namespace {

std::deque<FrozenJvm> start_jvms() {
  std::deque<FrozenJvm> jvms;
  for (const auto& [jdk, flags] : varied_jvms()) {
    if (!jdk.installed()) continue;
    read_everything(jvms.emplace_back(jdk, flags)).value();
    jvms.back().stop_learning();
  }
  return jvms;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static std::deque<FrozenJvm> jvms = start_jvms();
  FrozenJvm& jvm = jvms[size % FrozenJvm::lie_bytes % jvms.size()];
  jvm.lie({data, size});
  read_everything(jvm);
  return 0;
}
