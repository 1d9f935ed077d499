// What the scheduler programs keep for each followed thread. User space reads it through a shared mapping.
#pragma once

#include <linux/types.h>

enum {
  MAX_THREADS = 1 << 16,
  COMM_LENGTH = 16,
};

// The states that the kernel side tells apart. User space turns RUNNING into user and system time.
enum thread_state {
  STATE_RUNNING,
  STATE_RUNNABLE,
  STATE_THROTTLED,
  STATE_STOPPED,  // By the JVM.
  STATE_LOCK,
  STATE_WAIT,
  STATE_SLEEP,
  STATE_IO,
  STATE_FAULT,
  STATE_COUNT,
};

// What the JVM takes a thread for.
enum thread_role {
  ROLE_UNKNOWN,  // It has not left a CPU since its JVM could be read.
  ROLE_NATIVE,
  ROLE_JAVA,
  ROLE_INTERNAL,  // The VM thread, a GC thread or the like.
};

// The kernel's own account of a thread's CPU time.
struct cpu_time {
  __u64 total_ns;  // Exact, and without what a hypervisor or interrupts took.
  __u64 user_ns;   // These two are sampled at the timer tick, and serve only to split the total.
  __u64 system_ns;
};

struct thread_slot {
  // A sequence lock: odd while the scheduler writes. The scheduler's own locks allow one writer at a time.
  __u32 sequence;
  __u8 state;     // enum thread_state
  __u8 role;      // enum thread_role
  __u8 jvm;       // Index into `jvms`, or 0.
  __u8 unread;    // STATE_WAIT is a guess: the JVM's memory could not be read without a page fault. User space can.
  __u32 held_in;  // The safepoint epoch in which it blocked, or 0. Until that safepoint ends it is STATE_STOPPED.
  __u16 cpu;
  __s16 priority;
  __u64 since_ns;
  __u64 state_ns[STATE_COUNT];  // Up to `since_ns`.
  struct cpu_time cpu_time;     // Likewise.
  __u32 voluntary_switches;
  __u32 involuntary_switches;

  __u32 system_calls;
  __u32 signals;
  __u64 serial;  // Tells the slot's tenants apart.
  __u64 thread_pointer;
  __u64 earlier_cpu_ns;  // `cpu_time.total_ns` when it was adopted.
  __s32 pid;             // Both as jvmscope's pid namespace numbers them.
  __s32 tid;
  char comm[COMM_LENGTH];
  __u8 newborn;  // It has been followed from its start.
  __u8 vacant;   // It has exited, and the next new thread may take the slot.
} __attribute__((aligned(64)));

// Selects the threads that the `adopt` iterator starts to follow.
struct adoption {
  __s32 pid;  // 0 for every process, present and future.
  __u16 jvm;
};
