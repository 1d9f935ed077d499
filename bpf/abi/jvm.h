// What the kernel side knows of one JVM. User space fills the first part in through a shared mapping.
#pragma once

#include "bpf/abi/java_layout.h"
#include "bpf/abi/pause_events.h"
#include "bpf/abi/tlabs.h"

enum {
  MAX_JVMS = 256,  // A slot has one byte for the index.
  KEPT_SAFEPOINT_ENDS = 8,
};

struct jvm_context {
  struct java_layout layout;
  __u8 moves_only_at_safepoints;  // And every safepoint is seen, so an address is good for an epoch.

  // Rises as a safepoint begins and as it ends, so it is odd during one.
  __u32 epoch;
  __u64 safepoint_ends_ns[KEPT_SAFEPOINT_ENDS];

  __u32 execs;  // How often the process has started another program.
  // Set as its last thread exits. It is no mere flag, since by then this may be the context of another JVM.
  __s32 exited_pid;

  // Words to copy before and after the operations of a safepoint, up to the first 0.
  __u64 watched[MAX_WATCHED_WORDS];
  __u64 late_used_address;  // G1's count of used bytes, to read again once it has caught up.
  __u64 cause_address;
  __u64 last_cause_address;

  // Where G1's timer keeps its arrays of worker times, and where each of those keeps its title.
  __u32 g1_phases_offset;
  __u32 g1_title_offset;

  // For a JVM without probes: the counter that rises as a safepoint ends, and the thread that raises it.
  __u64 safepoint_time_address;
  __u64 vm_thread_serial;
  __u64 safepoint_time;

  __u64 concurrent_cpu_ns;  // What the JVM's own threads have used outside safepoints.
  __u64 g1_timer;           // Set during a young pause of G1.
  __u64 g1_heap_root_times;

  struct counted_jvm counted;

  struct safepoint_event safepoint;  // The one in progress.
  struct worker_times_event worker_times;
};

// A probe's cookie, which says where its argument is: in a register, or in memory at a displacement from one.
struct probe_argument {
  __s32 displacement;
  __u16 register_offset;  // In struct pt_regs.
  __u16 in_memory;
};

// How much of the time from `slot->since_ns` to `now_ns` a thread that blocked during a safepoint was held by it.
static inline __attribute__((always_inline, unused)) __u64 held_ns(const struct thread_slot* slot,
                                                                   const struct jvm_context* jvm, __u64 now_ns) {
  const __u32 age = jvm->epoch - slot->held_in;
  // A thread that has slept through many safepoints since then was not waiting for that one to end.
  if (!slot->held_in || age >= 2 * KEPT_SAFEPOINT_ENDS) return 0;
  __u64 until_ns = age == 0 ? now_ns : jvm->safepoint_ends_ns[slot->held_in / 2 % KEPT_SAFEPOINT_ENDS];
  if (until_ns > now_ns) until_ns = now_ns;
  return until_ns > slot->since_ns ? until_ns - slot->since_ns : 0;
}
