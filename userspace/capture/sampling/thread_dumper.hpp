// Dumps the threads of a JVM without its help, so it may be hung or stopped. No BPF program is needed: a thread that is
// not in Java code is read from its memory, and one that is, by a single timer interrupt.
#pragma once

#include <memory>
#include <optional>

#include "userspace/base/ids.hpp"
#include "userspace/base/result.hpp"
#include "userspace/records/samples.pb.h"

namespace jvmscope::capture {

struct DumpOptions {
  bool native = false;
  std::optional<Tid> only{};
};

class ThreadDumper {
 public:
  static Result<std::unique_ptr<ThreadDumper>> attach(Pid pid);
  virtual ~ThreadDumper() = default;

  virtual Result<records::ThreadDump> dump(const DumpOptions& options) = 0;
};

}  // namespace jvmscope::capture
