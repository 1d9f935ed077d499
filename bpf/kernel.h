// The few kernel types that the programs read, and every difference between kernel versions. libbpf relocates each
// access against the running kernel's BTF, so only the names here must be right.
#pragma once

#include <asm/ptrace.h>
#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

// libbpf's headers need the ones above.
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct task_struct;

struct rq {
  struct task_struct* curr;
  int cpu;
  __u64 clock;
  __u64 clock_task;
  __u64 clock_pelt;
  unsigned long lost_idle_time;
};

struct cfs_rq {
  struct rq* rq;
  int throttle_count;
  __u64 throttled_clock_self;  // Since Linux 6.6.
  __u64 throttled_clock_self_time;
  __u64 throttled_clock_pelt;  // Since 5.18, and in the later updates of 5.15.
  __u64 throttled_clock_pelt_time;
};

struct sched_entity {
  __u64 sum_exec_runtime;
  struct cfs_rq* cfs_rq;  // With CONFIG_FAIR_GROUP_SCHED.
};

struct upid {
  int nr;
  void* ns;
};

struct pid {
  unsigned int level;
  struct upid numbers[1];
};

struct thread_struct {
  unsigned long fsbase;
};

typedef struct {
  int counter;
} atomic_t;

struct signal_struct {
  atomic_t live;  // The threads of the process that have not begun to exit.
};

struct task_struct {
  unsigned int __state;
  unsigned int flags;
  int on_cpu;
  int prio;
  int pid;
  int tgid;
  struct sched_entity se;
  __u64 utime;
  __u64 stime;
  unsigned long min_flt;
  unsigned long maj_flt;
  struct task_struct* group_leader;
  struct pid* thread_pid;
  char comm[16];
  struct signal_struct* signal;
  struct thread_struct thread;
};

struct bpf_iter__task {
  struct task_struct* task;
};

#pragma clang attribute pop

enum {
  TASK_RUNNING = 0,
  TASK_INTERRUPTIBLE = 0x1,
  TASK_UNINTERRUPTIBLE = 0x2,
  TASK_DEAD = 0x80,
  TASK_NOLOAD = 0x400,  // With TASK_UNINTERRUPTIBLE: a kernel thread that is merely idle.
  PF_EXITING = 0x4,
  MAX_RT_PRIO = 100,
};

// The member has been an int and a byte, and this way of reading it takes either.
static __always_inline bool is_on_cpu(struct task_struct* task) {
  return BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) != 0;
}

// The time that the task's CPU has lost to the hypervisor and to interrupts, where the kernel accounts for those.
static __always_inline __u64 stolen_clock(struct task_struct* task) {
  if (!bpf_core_field_exists(task->se.cfs_rq)) return 0;
  const struct rq* rq = task->se.cfs_rq->rq;
  return rq->clock - rq->clock_task;
}

// The queue of the task's cgroup on the task's CPU. Null if the kernel has no CPU quotas.
static __always_inline struct cfs_rq* quota_queue(struct task_struct* task) {
  return bpf_core_field_exists(struct cfs_rq, throttle_count) ? task->se.cfs_rq : NULL;
}

// How long a queue has been throttled so far, by its own quota or an ancestor's. `read` is the way to load a member.
#define THROTTLED_CLOCK(queue, read)                                                                          \
  ({                                                                                                          \
    __u64 clock = 0;                                                                                          \
    if (bpf_core_field_exists(struct cfs_rq, throttled_clock_self)) {                                         \
      const __u64 start = read(queue, throttled_clock_self);                                                  \
      clock = read(queue, throttled_clock_self_time) + (start ? BPF_CORE_READ(queue, rq, clock) - start : 0); \
    } else if (bpf_core_field_exists(struct cfs_rq, throttled_clock_pelt)) {                                  \
      clock = read(queue, throttled_clock_pelt_time);                                                         \
      if (read(queue, throttle_count)) {                                                                      \
        clock += BPF_CORE_READ(queue, rq, clock_pelt) - BPF_CORE_READ(queue, rq, lost_idle_time) -            \
                 read(queue, throttled_clock_pelt);                                                           \
      }                                                                                                       \
    }                                                                                                         \
    clock;                                                                                                    \
  })

#define LOAD_DIRECTLY(pointer, member) ((pointer)->member)

static __always_inline __u64 throttled_clock(struct cfs_rq* queue) {
  return THROTTLED_CLOCK(queue, LOAD_DIRECTLY);
}

// The same for a queue that is known only by its address, which is slower.
static __always_inline __u64 throttled_clock_at(__u64 address) {
  const struct cfs_rq* queue = (const struct cfs_rq*)address;
  return THROTTLED_CLOCK(queue, BPF_CORE_READ);
}

// `pid` must have been read with BPF_CORE_READ: older verifiers allow no such arithmetic on a pointer that they track.
static __always_inline const struct upid* pid_entry(const struct pid* pid, __u32 level) {
  return (const void*)pid->numbers + (__u64)level * bpf_core_type_size(struct upid);
}

// The number of `pid` in the namespace `ns`, which is nested `level` deep. 0 if it has none there.
static __always_inline int pid_number_in(struct pid* pid, __u32 level, __u64 ns) {
  if (!pid || BPF_CORE_READ(pid, level) < level) return 0;
  const struct upid* entry = pid_entry(pid, level);
  return (__u64)BPF_CORE_READ(entry, ns) == ns ? BPF_CORE_READ(entry, nr) : 0;
}
