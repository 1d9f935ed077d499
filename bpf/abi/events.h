// The events that the kernel side sends through its ring buffer. Each starts with its type.
#pragma once

#include "bpf/abi/threads.h"

enum event_type {
  EVENT_THREAD_EXIT,
  EVENT_JAVA_EXIT,
  EVENT_SPAN,
  EVENT_SAFEPOINT,
};

// What the kernel side counts when it has to give up.
enum loss_type {
  LOSS_THREAD_SLOTS,
  LOSS_THREAD_EXITS,
  LOSS_JAVA_EXITS,
  LOSS_JAVA_STATES,
  LOSS_SPANS,
  LOSS_SAFEPOINTS,
  LOSS_COUNT,
};

enum {
  MAX_EXIT_NAME_BYTES = 2048,
  MAX_WATCHED_WORDS = 32,
  MAX_OPERATIONS = 4,
  OPERATION_NAME_LENGTH = 48,
  CAUSE_LENGTH = 48,
};

// The last word on a thread, whose slot is free for another from now on.
struct thread_exit_event {
  __u32 type;
  __u8 slot[sizeof(struct thread_slot)];  // Bytes, since the ring buffer cannot keep a slot's alignment.
};

// A thread is leaving the JVM. It may have lived for less than an interval, so this is the only chance to name it.
struct java_exit_event {
  __u32 type;
  __u32 slot;
  __u64 serial;
  __s64 allocated_bytes;
  __s32 pid;
  __u16 name_size;
  __u8 has_name;
  __u8 utf16;
  char name[MAX_EXIT_NAME_BYTES];  // Only `name_size` bytes are sent.
};

// One of the JVM's own threads changed state during a safepoint.
struct span_event {
  __u32 type;
  __u32 slot;
  __u64 serial;
  __u16 jvm;
  __u8 state;  // From `since_ns` to `until_ns`.
  __u8 next_state;
  __u32 epoch;
  __u64 since_ns;
  __u64 until_ns;
  __u64 throttled_ns;  // The part of a wait for a CPU in which the thread's cgroup was throttled.
  struct cpu_time cpu_time;
};

struct vm_operation {
  __u64 id;  // The address of its name, or of its vtable if there is no name here.
  char name[OPERATION_NAME_LENGTH];
};

// A safepoint, sent when it ends. A time is 0 if its probe did not fire.
struct safepoint_event {
  __u32 type;
  __u16 jvm;
  __u8 lost_spans;
  __u8 operation_count;
  __u32 epoch;
  __u32 vm_thread_slot;
  __u64 vm_thread_serial;

  __u64 begin_ns;
  __u64 synchronized_ns;
  __u64 operations_begin_ns;
  __u64 operations_end_ns;
  __u64 end_ns;

  // The arguments of the probes at `synchronized_ns` and `end_ns`, which are durations in some releases.
  __u64 synchronized_argument;
  __u64 end_argument;

  // Up to JDK 14 a safepoint can serve several operations. Repeats are left out.
  struct vm_operation operations[MAX_OPERATIONS];

  // The JVM's watched words around the operations. A bit of the mask is set for each word that could be read.
  __u32 before_mask;
  __u32 after_mask;
  __u64 before[MAX_WATCHED_WORDS];
  __u64 after[MAX_WATCHED_WORDS];
  __u64 peak;
  __u64 peak_samples;

  char cause[CAUSE_LENGTH];
  char last_cause[CAUSE_LENGTH];
};
