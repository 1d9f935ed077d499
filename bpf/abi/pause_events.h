// The events that tell of a safepoint and of a collector's work. Each starts with its origin.
#pragma once

#include "bpf/abi/events.h"

enum {
  MAX_WATCHED_WORDS = 32,
  MAX_OPERATIONS = 4,
  MAX_KERNEL_FRAMES = 24,
  MAX_WORKERS = 128,
  NAME_LENGTH = 56,
};

struct event_origin {
  __u32 type;
  __u32 jvm;
  __u32 epoch;
  __u32 slot;  // Of the thread.
  __u64 serial;
};

// The kernel's cumulative counts for a thread.
struct thread_counts {
  struct cpu_time cpu_time;
  __u64 minor_faults;
  __u64 major_faults;
};

struct vm_operation {
  __u64 id;  // The address of its name, or of its vtable if there is no name here.
  char name[NAME_LENGTH];
  __u64 requester_serial;  // 0 if no thread was seen to ask for it.
  __u32 requester_slot;
};

// The JVM's watched words at one moment.
struct watched_words {
  __u64 mask;  // A bit for each that could be read.
  __u64 values[MAX_WATCHED_WORDS];
};

// A safepoint, sent by the VM thread when it ends. A time is 0 if its probe did not fire.
struct safepoint_event {
  struct event_origin origin;
  __u8 lost_details;
  __u8 operation_count;
  __u8 has_collected;

  __u64 begin_ns;
  __u64 synchronized_ns;
  __u64 reached_ns;  // That, or failing that probe, the next.
  __u64 operations_begin_ns;
  __u64 operations_end_ns;
  __u64 end_ns;

  // The arguments of the probes at `synchronized_ns` and `end_ns`, which are durations in some releases.
  __u64 synchronized_argument;
  __u64 end_argument;

  __u64 late_used_bytes;
  struct thread_counts counts_before;
  struct thread_counts counts_after;

  // Up to JDK 14 a safepoint can serve several operations. Repeats are left out.
  struct vm_operation operations[MAX_OPERATIONS];

  // Not cleared as a safepoint begins.
  struct watched_words before;
  struct watched_words collected;  // If `has_collected`.
  struct watched_words after;
  char cause[NAME_LENGTH];
  char last_cause[NAME_LENGTH];
};

// Some task of the host had a CPU while a JVM was in a safepoint. It has no origin, being of interest to any JVM.
struct tenancy_event {
  __u32 type;
  __u32 cpu;
  __u64 since_ns;  // May be too early, if it is before the safepoint.
  __u64 until_ns;
  __s32 pid;  // 0 if it is outside jvmscope's pid namespace.
  __s32 tid;
  char process[COMM_LENGTH];
  char thread[COMM_LENGTH];
};

// Whether a Java thread was holding a safepoint up as it left its CPU.
enum safepoint_stance {
  STANCE_UNKNOWN,
  STANCE_UNSAFE,
  STANCE_BLOCKED,
  STANCE_IN_NATIVE,
};

// A thread changed state during a safepoint. Java threads send these only until it is reached.
struct span_event {
  struct event_origin origin;
  __u8 state;  // From `since_ns` to `until_ns`, as are the next two.
  __u8 napping;
  __u8 reclaiming;
  __u8 next_state;
  __u8 stance;
  __u16 cpu;  // Of a wait for a CPU: which one.
  __u64 since_ns;
  __u64 until_ns;

  // Of a wait for a CPU, the part that was throttling. Of running, the part that the hypervisor or interrupts took.
  __u64 excluded_ns;
  struct thread_counts counts;
};

// A thread blocked during a safepoint, and not to wait for another thread. It comes before the span of that stretch.
struct block_event {
  struct event_origin origin;
  __s64 system_call;  // -1 for a page fault.
  __u64 argument;     // The call's first, or the address of the fault.
  __s64 stack_size;   // In bytes, or an error.
  __u64 stack[MAX_KERNEL_FRAMES];
};

enum phase_mark {
  MARK_PAUSE_NAME,
  MARK_PHASE_BEGIN,
  MARK_PHASE_END,
  MARK_CONCURRENT_BEGIN,
  MARK_CONCURRENT_END,
};

struct phase_event {
  struct event_origin origin;
  __u64 mark;
  __u64 time_ns;
  __u64 concurrent_cpu_ns;
  char name[NAME_LENGTH];
};

// One of the arrays in which G1 keeps each worker's time in a phase. Only `count` of the seconds are sent.
struct worker_times_event {
  struct event_origin origin;
  __u64 count;
  char title[NAME_LENGTH];
  __u64 seconds[MAX_WORKERS];  // The bits of doubles.
};

enum stall_kind {
  STALL_NAMED,
  STALL_ALLOCATION_FAILURE,
  STALL_PACING,
};

// A Java thread has waited for a concurrent collector.
struct stall_event {
  struct event_origin origin;
  __u64 kind;
  __u64 end_ns;
  __u64 duration_ns;
  char name[NAME_LENGTH];
};
