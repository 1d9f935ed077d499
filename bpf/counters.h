// Where the other programs meet the counters. Without any, the verifier removes all of this.
#pragma once

#include "bpf/abi/counters.h"
#include "bpf/shared.h"

extern const volatile __u32 counter_count;

// In counters.bpf.c. A thread that is not followed has the serial 0.
int charge_counters(__u32 slot, __u64 serial, __u64 next_serial);
int send_counters(__u32 slot, enum event_type type);

static __always_inline __u64 serial_of(struct followed task) {
  return task.slot ? task.slot->serial : 0;
}

// Notes the totals of one of the JVM's own threads, if that JVM is in a safepoint.
static __always_inline void mark_counters(struct followed task) {
  if (!counter_count || !task.slot || task.slot->role == ROLE_JAVA) return;
  const struct jvm_context* jvm = jvm_of(task.slot);
  if (jvm && in_safepoint(jvm)) send_counters(task.thread->slot, EVENT_COUNTERS);
}

static __always_inline void mark_own_counters(void) {
  if (counter_count) mark_counters(find_followed(bpf_get_current_task_btf()));
}

static __always_inline void count_switch(struct followed leaving, struct followed coming, bool exits) {
  if (!counter_count || (!serial_of(leaving) && !serial_of(coming))) return;
  // First, since the mark of a thread that has the CPU would read the counters again.
  mark_counters(coming);
  charge_counters(leaving.slot ? leaving.thread->slot : 0, serial_of(leaving), serial_of(coming));
  mark_counters(leaving);
  if (leaving.slot && exits) send_counters(leaving.thread->slot, EVENT_LAST_COUNTERS);
}

// For a thread that stays on its CPU.
static __always_inline void settle_counters(struct followed task) {
  if (counter_count) charge_counters(task.thread->slot, task.slot->serial, task.slot->serial);
}
