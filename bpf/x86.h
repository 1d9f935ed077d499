// What is particular to x86-64.
#pragma once

#include "bpf/abi/jvm.h"
#include "bpf/kernel.h"

enum {
  NOT_A_SYSTEM_CALL = -1,
  SYSTEM_CALL_NANOSLEEP = 35,
  SYSTEM_CALL_CLOCK_NANOSLEEP = 230,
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

// The argument that the probe's cookie points to: see `struct probe_argument`.
static __always_inline __u64 probe_argument(struct pt_regs* regs) {
  const union {
    __u64 cookie;
    struct probe_argument place;
  } given = {bpf_get_attach_cookie(regs)};
  __u64 value = 0;
  bpf_probe_read_kernel(&value, sizeof value, (const char*)regs + given.place.register_offset);
  if (given.place.in_memory) bpf_probe_read_user(&value, sizeof value, (const char*)value + given.place.displacement);
  return value;
}

static __always_inline __u64 stack_pointer_of(const struct pt_regs* regs) {
  return regs->rsp;
}

static __always_inline bool is_in_kernel(const struct pt_regs* regs) {
  return (__s64)regs->rip < 0;
}

// In the order of the symbolizer's Cursor and InterpreterRegisters.
static __always_inline void copy_registers(const struct pt_regs* regs, __u64 top[3], __u64 interpreter[3]) {
  top[0] = regs->rsp;
  top[1] = regs->rip;
  top[2] = regs->rbp;
  interpreter[0] = regs->rax;
  interpreter[1] = regs->rbx;
  interpreter[2] = regs->r13;
}

// Orders two stores for a reader on another CPU. The CPU does that itself, so only the compiler needs telling.
static __always_inline void store_fence(void) {
  barrier();
}
