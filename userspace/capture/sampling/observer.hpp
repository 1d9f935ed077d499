// Puts names to what was copied from one JVM: its frames, its thread, the class that it was about, and a lock's owner.
#pragma once

#include "bpf/abi/samples.h"
#include "symbolizer/kernel_symbols.hpp"
#include "symbolizer/stacks/thread_copy.hpp"
#include "userspace/capture/sampling/sample_batch.hpp"
#include "userspace/capture/thread_tracker.hpp"

namespace jvmscope::capture {

class Observer {
 public:
  /// The JVM must have been attached to. The arguments must outlive the result.
  static Result<std::unique_ptr<Observer>> create(Pid pid, const JvmTarget& jvm, ThreadTracker& threads,
                                                  symbolizer::KernelSymbols& kernel_symbols, bool only_java);

  symbolizer::Unwinder& unwinder() { return *unwinder_; }
  sampled_jvm layout_for_kernel() const;

  /// Most of those that were sampled have exited, in a JVM whose threads come and go.
  void forget_threads() { known_threads_.clear(); }

  /// Empties the caches, and returns the table that the frames of earlier observations refer to.
  symbolizer::FrameTable forget_frames();

  /// Keeps frames for the next sample of the same thread.
  void add_chunk(const stack_sample& chunk);

  /// The result is valid until the next call.
  const Observation& observe(const stack_sample& sample);

  /// Reads a blocked thread from outside, and says which lock it waits for. The caller checks that it stayed blocked.
  Result<std::pair<Observation, uint64_t>> observe_blocked(SlotIndex index, const thread_slot& slot);

 private:
  using FrameId = symbolizer::FrameId;

  struct KnownThread {
    records::ThreadIdentity identity;
    uint64_t name = 0;  // Where that was, and in which epoch.
    uint32_t epoch = 0;
  };

  struct KnownClass {
    FrameId frame;
    symbolizer::Clock::time_point first_seen;
    symbolizer::Clock::time_point seen_alive;
  };

  struct Chunks {
    uint64_t time_ns = 0;
    std::vector<std::vector<std::byte>> bytes;
    std::vector<symbolizer::StackCopy> copies;
  };

  Observer(Pid pid, const JvmTarget& jvm, ThreadTracker& threads, symbolizer::KernelSymbols& kernel_symbols,
           std::unique_ptr<symbolizer::Unwinder> unwinder, const symbolizer::Locks& locks, bool only_java);

  const records::ThreadIdentity& identify(const stack_sample& sample);
  void add_kernel_frames(const stack_sample& sample);
  void add_stack(const symbolizer::Snapshot& snapshot, bool native, Observation& seen);
  FrameId class_frame(symbolizer::Address klass, symbolizer::Clock::time_point time);
  FrameId class_frame(const Result<std::string>& internal_name);
  std::optional<std::string> name_owner(symbolizer::Address owner);

  Pid pid_;
  const JvmTarget& jvm_;
  const symbolizer::Hotspot& hotspot_;
  ThreadTracker& threads_;
  symbolizer::KernelSymbols& kernel_symbols_;
  std::unique_ptr<symbolizer::Unwinder> unwinder_;
  symbolizer::Locks locks_;
  symbolizer::ThreadCopier copier_;
  bool only_java_;

  std::unordered_map<uint64_t, KnownThread> known_threads_;  // By serial.
  std::unordered_map<uint64_t, Chunks> chunks_;
  std::unordered_map<uint64_t, FrameId> kernel_frames_;
  std::unordered_map<uint64_t, KnownClass> classes_;
  symbolizer::LockOwners owners_;
  symbolizer::Clock::time_point owners_due_;

  symbolizer::Stack stack_;
  Observation seen_;
};

}  // namespace jvmscope::capture
