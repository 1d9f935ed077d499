// Notices JVMs as they start. Reading a process's mappings is dear, so that is done only when its threads have changed.
#pragma once

#include <map>
#include <vector>

#include "userspace/base/ids.hpp"

namespace jvmscope::host {

class JvmLookout {
 public:
  /// The JVMs that no earlier sweep has returned. A new process is looked at in every sweep, and an old one, which may
  /// yet exec java or load libjvm.so, in every tenth.
  std::vector<Pid> sweep();

 private:
  struct Seen {
    int64_t first_sweep = 0;
    uint64_t threads = 1;  // A JVM has more. So a child that one has forked, and that still maps it, is passed over.
    bool is_jvm = false;
  };

  std::map<Pid, Seen> seen_;
  int64_t sweeps_ = 0;
};

}  // namespace jvmscope::host
