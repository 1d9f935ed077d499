// What a thread dump says of a Java thread, besides its stack.
#pragma once

#include "symbolizer/hotspot.hpp"

namespace jvmscope::symbolizer {

struct ThreadFacts {
  Address object;
  std::string name;
  int64_t id;
  bool daemon;
  int32_t priority;
  uint32_t status;
};

class ThreadFactsReader {
 public:
  /// The arguments must outlive the result.
  static Result<ThreadFactsReader> create(const Memory& memory, const Hotspot& jvm);

  Result<int32_t> own_tid(Address thread) const;
  Result<ThreadFacts> read(Address thread) const;

  /// "OpenJDK 64-Bit Server VM (17.0.15+6)"
  Result<std::string> vm_name() const;

 private:
  ThreadFactsReader(const Memory& memory, const Hotspot& jvm) : memory_(&memory), jvm_(&jvm) {}

  const Memory* memory_;
  const Hotspot* jvm_;
  uint32_t os_thread_ = 0;
  uint32_t tid_ = 0;
  uint32_t daemon_ = 0;
  uint32_t priority_ = 0;
};

}  // namespace jvmscope::symbolizer
