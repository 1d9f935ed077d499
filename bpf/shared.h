// The maps that the program files share. They are weak, so that linking the files leaves one of each.
#pragma once

#include "bpf/abi/java_state.h"
#include "bpf/abi/jvm.h"
#include "bpf/x86.h"

char LICENSE[] SEC("license") __weak = "Dual MIT/GPL";

// The part of a thread's state that user space has no use for.
struct thread {
  __u32 slot;
  __u32 memo_epoch;
  __u64 clock_mark;  // The stolen clock as it got a CPU, or the throttled clock as it began to wait for one.
  __u64 queue;       // Whose throttled clock that is.
  struct java_memo memo;

  __u64 stall_ns;  // When it began to wait for the collector to free memory, or 0.
  __u8 stall_kind;

  // Of use only during a safepoint.
  __u8 napping;
  __u8 reclaim_depth;
  __u64 fault_address;
};

// A task has an entry here if and only if it is followed.
struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct thread);
} threads SEC(".maps") __weak;

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(max_entries, MAX_THREADS);
  __type(key, __u32);
  __type(value, struct thread_slot);
} slots SEC(".maps") __weak;

struct {
  __uint(type, BPF_MAP_TYPE_QUEUE);
  __uint(max_entries, MAX_THREADS);
  __type(value, __u32);
} free_slots SEC(".maps") __weak;

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(max_entries, MAX_JVMS);
  __type(key, __u32);
  __type(value, struct jvm_context);
} jvms SEC(".maps") __weak;

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 4 << 20);
} events SEC(".maps") __weak;

// Set for each slot that has changed. User space clears it, and reads no other slot.
extern __u8 changed[MAX_THREADS];
extern __u64 losses[LOSS_COUNT];

// How many JVMs are in a safepoint, so that programs on the host's hot paths can return at once.
extern __s32 safepoints_in_progress;

// jvmscope's pid namespace, which need not be the host's.
extern __u32 own_level;
extern __u64 own_namespace;

static __always_inline int visible_tid(struct task_struct* task) {
  return pid_number_in(BPF_CORE_READ(task, thread_pid), own_level, own_namespace);
}

static __always_inline int visible_pid(struct task_struct* task) {
  return visible_tid(BPF_CORE_READ(task, group_leader));
}

// A followed thread. `slot` is null for any other.
struct followed {
  struct thread* thread;
  struct thread_slot* slot;
};

static __always_inline struct followed find_followed(struct task_struct* task) {
  struct followed found = {bpf_task_storage_get(&threads, task, NULL, 0), NULL};
  if (found.thread) found.slot = bpf_map_lookup_elem(&slots, &found.thread->slot);
  return found;
}

static __always_inline struct jvm_context* jvm_of(const struct thread_slot* slot) {
  const __u32 index = slot->jvm;
  return index ? bpf_map_lookup_elem(&jvms, &index) : NULL;
}

static __always_inline bool in_safepoint(const struct jvm_context* jvm) {
  return jvm->epoch & 1;
}

// Whether it is in a safepoint that some thread has yet to reach.
static __always_inline bool is_reaching(const struct jvm_context* jvm) {
  return in_safepoint(jvm) && !jvm->safepoint.reached_ns;
}

// The current thread and its JVM. `jvm` is null unless it is a followed thread of one.
struct current {
  struct followed task;
  struct jvm_context* jvm;
};

static __always_inline struct current find_current(void) {
  struct current found = {find_followed(bpf_get_current_task_btf()), NULL};
  if (found.task.slot) found.jvm = jvm_of(found.task.slot);
  return found;
}

static __always_inline struct event_origin origin_of(enum event_type type, struct followed task,
                                                     const struct jvm_context* jvm) {
  return (struct event_origin){
      .type = type, .jvm = task.slot->jvm, .epoch = jvm->epoch, .slot = task.thread->slot, .serial = task.slot->serial};
}

static __always_inline void mark_changed(const struct thread* thread) {
  __u8* flag = &changed[thread->slot % MAX_THREADS];
  if (!*flag) *flag = 1;  // Most often it is set already, and its cache line can stay shared.
}

static __always_inline void count_loss(enum loss_type type) {
  __sync_fetch_and_add(&losses[type], 1);
}

// User space looks ten times a second. Waking it sooner could take a CPU from a thread that the application is waiting
// for, so that is done only to keep the ring from filling.
static __always_inline __u64 wakeup_flag(void) {
  const bool filling = bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) > bpf_ringbuf_query(&events, BPF_RB_RING_SIZE) / 4;
  return filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}

static __always_inline bool send_event(void* event, __u64 size, enum loss_type loss) {
  if (bpf_ringbuf_output(&events, event, size, wakeup_flag()) == 0) return true;
  count_loss(loss);
  return false;
}

JAVA_INLINE long read_target(const void* target, void* buffer, __u32 size, __u64 address) {
  return bpf_probe_read_user(buffer, size, (const void*)address);
}
