// Takes the snapshot of a thread from outside, without the kernel side.
#pragma once

#include "symbolizer/stacks/locks.hpp"

namespace jvmscope::symbolizer {

/// The sp and pc of a thread that is blocked or stopped. Nothing while it is running or runnable.
std::optional<Cursor> read_resting_place(Pid pid, Tid tid);

class ThreadCopier {
 public:
  /// The arguments must outlive this.
  ThreadCopier(const Memory& memory, const Hotspot& jvm, const Unwinder& unwinder, const Locks& locks)
      : memory_(memory), jvm_(jvm), continuations_(unwinder.continuations()), stack_base_(locks.layout().stack_base) {}

  /// The snapshot is valid until the next call. `thread` is null for one that the JVM does not know. `top` may be null
  /// if it has an anchor. Fails if the thread is seen to move meanwhile.
  Result<Snapshot> copy(Address thread, Cursor top, Clock::time_point time);

  /// As a compiler thread has none, or a thread that is starting.
  bool has_no_java_frames(Address thread) const;

  /// Adds what a snapshot of registers and stack lacks.
  void complete(Address thread, Snapshot& snapshot);

 private:
  Result<Cursor> read_anchor(Address thread) const;
  Result<> copy_chunks(Address thread);

  const Memory& memory_;
  const Hotspot& jvm_;
  ContinuationLayout continuations_;
  uint32_t stack_base_;

  std::vector<std::byte> stack_;
  std::vector<std::vector<std::byte>> chunk_bytes_;
  std::vector<StackCopy> chunks_;
};

}  // namespace jvmscope::symbolizer
