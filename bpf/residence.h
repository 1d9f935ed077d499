// On which CPUs the threads of each JVM run, and how often they move. For the scheduler programs alone.
#pragma once

#include "bpf/abi/counters.h"
#include "bpf/tenancy.h"

const volatile bool tracks_residence __weak = false;

// Filled in by each CPU as a followed thread runs on it.
__u16 node_of_cpu[MAX_CPUS] __weak;

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, MAX_JVMS);
  __type(key, __u32);
  __type(value, struct residences);
} jvm_residences SEC(".maps") __weak;

static __always_inline struct residence* residence_of(const struct thread_slot* slot) {
  const __u32 jvm = slot->jvm;
  struct residences* here = tracks_residence && jvm ? bpf_map_lookup_elem(&jvm_residences, &jvm) : NULL;
  if (!here) return NULL;
  return slot->role == ROLE_INTERNAL ? &here->internal : &here->java;
}

// The thread has been on this CPU since its slot last changed.
static __always_inline void note_run(const struct thread_slot* slot, __u64 now) {
  struct residence* residence = residence_of(slot);
  if (!residence) return;
  residence->cpu_ns += now - slot->since_ns;
  __u16* node = &node_of_cpu[bpf_get_smp_processor_id() % MAX_CPUS];
  if (*node != bpf_get_numa_node_id()) *node = bpf_get_numa_node_id();
}

// The thread gets this CPU, and its slot still names the last.
static __always_inline void note_arrival(const struct thread_slot* slot) {
  if (!tracks_residence || slot->cpu == bpf_get_smp_processor_id() || !slot->state_ns[STATE_RUNNING]) return;
  struct residence* residence = residence_of(slot);
  if (!residence) return;
  ++residence->migrations;
  if (node_of_cpu[slot->cpu % MAX_CPUS] != bpf_get_numa_node_id()) ++residence->node_migrations;
}
