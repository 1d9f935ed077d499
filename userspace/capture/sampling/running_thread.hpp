// Has the kernel copy the registers and stack of a running thread once, from a timer interrupt.
#pragma once

#include <memory>

#include "symbolizer/stacks/snapshot.hpp"
#include "userspace/base/descriptor.hpp"

namespace jvmscope::capture {

class RunningThread {
 public:
  /// The copy is made as soon as the thread has run for a moment.
  static Result<std::unique_ptr<RunningThread>> watch(Tid tid);

  RunningThread(const RunningThread&) = delete;
  RunningThread& operator=(const RunningThread&) = delete;
  ~RunningThread();

  /// Nothing if it has not run by the deadline. The snapshot is valid as long as this is.
  std::optional<symbolizer::Snapshot> await(symbolizer::Clock::time_point deadline) const;

 private:
  RunningThread(Descriptor event, std::byte* ring) : event_(std::move(event)), ring_(ring) {}

  Descriptor event_;
  std::byte* ring_;
};

}  // namespace jvmscope::capture
