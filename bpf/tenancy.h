// Who has each CPU while some JVM is in a safepoint, which says whom a thread of that pause was waiting behind.
#pragma once

#include "bpf/microstate.h"

enum {
  MAX_CPUS = 1024,
  // Shorter stays are not sent, which bounds the events of a busy host.
  SHORTEST_TENANCY_NS = 50000,
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, MAX_CPUS);
  __type(key, __u32);
  __type(value, __u64[8]);  // The time of the CPU's last switch during a safepoint, in a cache line of its own.
} last_switches SEC(".maps") __weak;

// Returns where the time of that CPU's last switch is kept.
static __always_inline __u64* send_tenancy(struct task_struct* task, __u32 cpu, __u64 now) {
  __u64* since_ns = bpf_map_lookup_elem(&last_switches, &cpu);
  const bool idle = BPF_CORE_READ(task, pid) == 0;
  if (!since_ns || idle || now < *since_ns + SHORTEST_TENANCY_NS) return since_ns;

  struct tenancy_event* event = bpf_ringbuf_reserve(&events, sizeof *event, 0);
  if (!event) return since_ns;  // The spans that are lost with it are counted.
  event->type = EVENT_TENANCY;
  event->cpu = cpu;
  event->since_ns = *since_ns;
  event->until_ns = now;
  event->pid = visible_pid(task);
  event->tid = visible_tid(task);
  BPF_CORE_READ_INTO(&event->process, task, group_leader, comm);
  BPF_CORE_READ_INTO(&event->thread, task, comm);
  bpf_ringbuf_submit(event, wakeup_flag());
  return since_ns;
}

// The task leaves the current CPU.
static __always_inline void end_tenancy(struct task_struct* task) {
  if (!safepoints_in_progress) return;
  const __u64 now = bpf_ktime_get_ns();
  __u64* since_ns = send_tenancy(task, bpf_get_smp_processor_id(), now);
  if (since_ns) *since_ns = now;
}
