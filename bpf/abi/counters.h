// What the kernel side keeps of performance counters, and of where threads run.
#pragma once

#include "bpf/abi/pause_events.h"

enum { MAX_COUNTERS = 12 };

// As struct bpf_perf_event_value.
struct counter_reading {
  __u64 value;
  __u64 enabled_ns;
  __u64 running_ns;
};

// Has the index of the thread's slot.
struct thread_counters {
  __u64 sequence;  // Odd while the scheduler writes.
  __u64 serial;    // Until it is the thread's, nothing has been counted for it.
  struct counter_reading totals[MAX_COUNTERS];
};

// A thread's totals at one moment of a safepoint, or as it exits.
struct counters_event {
  struct event_origin origin;
  __u64 time_ns;
  struct counter_reading totals[MAX_COUNTERS];
};

struct residence {
  __u64 cpu_ns;
  __u64 migrations;
  __u64 node_migrations;
};

// Of one JVM on one CPU.
struct residences {
  struct residence java;
  struct residence internal;
};
