// The loaded BPF programs and the memory shared with them. Nothing is pinned: it all goes when this process does.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "bpf/abi/jvm.h"
#include "symbolizer/kernel_symbols.hpp"
#include "userspace/base/descriptor.hpp"
#include "userspace/capture/census/census_taker.hpp"
#include "userspace/capture/counters/counter_feed.hpp"
#include "userspace/capture/options.hpp"
#include "userspace/capture/sampling/sample_feed.hpp"

struct bpf_program;
struct jvmscope_bpf;
struct ring_buffer;

namespace jvmscope::capture {

/// An index into the threads' slots.
using SlotIndex = uint32_t;

/// An index into the JVMs' contexts. 0 is none.
using JvmIndex = uint16_t;

/// Events lie in the ring at any alignment, and some are cut short: the rest reads as zeros.
template <class Event>
Event copy_of(std::span<const std::byte> bytes) {
  Event event{};
  std::memcpy(&event, bytes.data(), std::min(bytes.size(), sizeof event));
  return event;
}

class KernelSide {
 public:
  using EventHandler = std::function<void(event_type, std::span<const std::byte>)>;

  static Result<std::unique_ptr<KernelSide>> load(const Options& options);

  KernelSide(const KernelSide&) = delete;
  KernelSide& operator=(const KernelSide&) = delete;
  ~KernelSide();

  const Options& options() const { return options_; }

  /// Follows the threads of a process, present and future, as those of `jvm`.
  Result<> adopt(Pid pid, JvmIndex jvm);
  Result<> adopt_everything();

  /// A cleared context, until `release_jvm`.
  Result<JvmIndex> reserve_jvm();
  void release_jvm(JvmIndex index);
  jvm_context& jvm(JvmIndex index) { return jvms_[index]; }

  const jvmscope_bpf& skeleton() const { return *skeleton_; }

  /// Starts looking at the counters of the JVMs whose contexts name a VM thread.
  Result<> watch_safepoint_counters();

  symbolizer::KernelSymbols& kernel_symbols() { return kernel_symbols_; }

  /// Null unless samples were asked for.
  SampleFeed* samples() { return samples_.get(); }

  /// Null unless counters were asked for.
  CounterFeed* counters() { return counters_.get(); }

  /// Null unless a census was asked for.
  CensusTaker* census() { return census_.get(); }

  /// No slot from here on has ever been used.
  SlotIndex slots_used() const;

  /// The slots that have changed since the last call.
  std::vector<SlotIndex> take_changed();

  /// A consistent copy. That of a running thread is as old as its last context switch or `settle_running`.
  thread_slot read_slot(SlotIndex index) const;

  /// Brings the slot of whichever thread is on `cpu` up to date, at the price of one interrupt.
  void settle_running(int cpu);

  /// Says why a Java thread is blocked, unless it has changed state since `seen` was read.
  bool correct_state(SlotIndex index, const thread_slot& seen, thread_state state);

  /// Becomes readable when the events need draining soon.
  int events_fd() const;
  void drain_events(const EventHandler& handler);

  uint64_t losses(loss_type type) const;

 private:
  KernelSide() = default;

  Result<> run_adoption(const adoption& selection);
  Result<> attach_to_tracepoint(const bpf_program* program, const char* name);

  Options options_;
  jvmscope_bpf* skeleton_ = nullptr;
  ring_buffer* events_ = nullptr;
  std::unique_ptr<SampleFeed> samples_;
  std::unique_ptr<CounterFeed> counters_;
  std::unique_ptr<CensusTaker> census_;
  symbolizer::KernelSymbols kernel_symbols_;
  const EventHandler* handler_ = nullptr;
  int64_t bytes_to_drain_ = 0;
  std::span<thread_slot> slots_;
  std::span<jvm_context> jvms_;
  std::span<thread_counters> counter_totals_;
  std::vector<JvmIndex> free_jvms_;
  std::vector<Descriptor> tracepoints_;
  bool watches_counters_ = false;
};

}  // namespace jvmscope::capture
