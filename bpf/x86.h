// What is particular to x86-64.
#pragma once

#include "bpf/kernel.h"

enum {
  NOT_A_SYSTEM_CALL = -1,
  SYSTEM_CALL_FUTEX = 202,
  SYSTEM_CALL_RESTART = 219,  // A timed futex wait goes on under this number after the process was stopped.
};

// How the task entered the kernel: by this system call, or else by a fault or an interrupt.
static __always_inline long system_call_of(const struct pt_regs* regs) {
  return (long)regs->orig_rax;
}

static __always_inline __u64 first_argument_of(const struct pt_regs* regs) {
  return regs->rdi;
}

static __always_inline __u64 thread_pointer_of(struct task_struct* task) {
  return task->thread.fsbase;
}

// Orders two stores for a reader on another CPU. The CPU does that itself, so only the compiler needs telling.
static __always_inline void store_fence(void) {
  barrier();
}
