// From the states that the kernel side counts to the ten microstates of the records.
#pragma once

#include "bpf/abi/jvm.h"
#include "userspace/records/state_times.hpp"

namespace jvmscope::capture {

using records::StateTimes;

/// Running is USER here, until `split_cpu`. Only the application's threads are "stopped by the JVM": for the JVM's own,
/// being blocked inside it is how they idle.
records::Microstate microstate_of(uint8_t state, records::ThreadKind kind);

/// Moves part of USER to SYSTEM, in the ratio of the timer ticks between two readings, or failing any, of all so far.
void split_cpu(StateTimes& times, const cpu_time& before, const cpu_time& after);

/// One thread's microstates. They never fall and always add up to its wall time, although the kernel's figures for a
/// stretch can change after it was reported: only when a wait for a CPU ends is it known how much was throttling.
class MicrostateCounters {
 public:
  /// `previous_sample_ns` is when the thread was last reported, or taken to be in the same state still.
  void update(const thread_slot& slot, const jvm_context* jvm, records::ThreadKind kind, int64_t previous_sample_ns,
              int64_t now_ns);

  const StateTimes& totals() const { return totals_; }
  records::Microstate state() const { return state_; }

 private:
  StateTimes totals_{};
  records::Microstate state_ = records::USER;
  int64_t time_ns_ = 0;

  // The kernel's figures at `time_ns_`.
  StateTimes reading_{};
  cpu_time cpu_time_{};
};

}  // namespace jvmscope::capture
