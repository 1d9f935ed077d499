// What the scheduler can tell about a task, for the programs that adopt threads and that follow them.
#pragma once

#include "bpf/shared.h"

static __always_inline void read_cpu_time(struct task_struct* task, struct cpu_time* time) {
  time->total_ns = task->se.sum_exec_runtime;
  time->user_ns = task->utime;
  time->system_ns = task->stime;
}

// Why a task that is not runnable is blocked. STATE_WAIT stands for any futex; a JVM can say more about those.
static __always_inline enum thread_state blocked_state(unsigned int task_state, const struct pt_regs* regs) {
  // Stopped by a signal, a debugger or the freezer, wherever it happened to be.
  if (!(task_state & (TASK_INTERRUPTIBLE | TASK_UNINTERRUPTIBLE))) return STATE_SLEEP;
  const long call = system_call_of(regs);
  if (call == NOT_A_SYSTEM_CALL) return STATE_FAULT;
  if (task_state & TASK_UNINTERRUPTIBLE) return task_state & TASK_NOLOAD ? STATE_SLEEP : STATE_IO;
  return call == SYSTEM_CALL_FUTEX || call == SYSTEM_CALL_RESTART ? STATE_WAIT : STATE_SLEEP;
}

// Notes where the throttled clock stands as a task begins to wait for a CPU, and says which kind of wait it begins.
static __always_inline enum thread_state begin_cpu_wait(struct task_struct* task, struct thread* thread) {
  struct cfs_rq* queue = quota_queue(task);
  if (!queue) return STATE_RUNNABLE;
  thread->queue = (__u64)queue;
  thread->clock_mark = throttled_clock(queue);
  return queue->throttle_count ? STATE_THROTTLED : STATE_RUNNABLE;
}
