// What the scheduler programs send during a safepoint, and only then: single state changes, with their circumstances.
#pragma once

#include "bpf/tenancy.h"

// The last thread to reach a safepoint may block a moment after the VM thread has seen it arrive.
enum { ARRIVAL_GRACE_NS = 200000 };

static __always_inline void send_detail(struct jvm_context* jvm, void* event, __u64 size) {
  if (!send_event(event, size, LOSS_PAUSE_DETAILS)) jvm->safepoint.lost_details = true;
}

static __always_inline bool wants_spans(struct followed task, const struct jvm_context* jvm, __u64 now) {
  if (!jvm || !in_safepoint(jvm)) return false;
  return task.slot->role != ROLE_JAVA || is_reaching(jvm) || now < jvm->safepoint.reached_ns + ARRIVAL_GRACE_NS;
}

static __always_inline void read_counts(struct task_struct* task, struct thread_counts* counts) {
  read_cpu_time(task, &counts->cpu_time);
  counts->minor_faults = task->min_flt;
  counts->major_faults = task->maj_flt;
}

// Starts the span that ends at `now`, from the slot as it was.
static __always_inline void begin_span(struct span_event* span, struct task_struct* task, struct followed found,
                                       const struct jvm_context* jvm, __u64 now) {
  span->origin = origin_of(EVENT_SPAN, found, jvm);
  span->state = found.slot->state;
  span->napping = found.thread->napping;
  span->reclaiming = found.thread->reclaim_depth != 0;
  span->since_ns = found.slot->since_ns;
  span->until_ns = now;
  read_counts(task, &span->counts);
}

static __always_inline enum safepoint_stance read_stance(struct followed found, const struct jvm_context* jvm) {
  if (!jvm->layout.known || found.slot->role != ROLE_JAVA) return STANCE_UNKNOWN;
  struct java_reader in = {.layout = &jvm->layout};
  const __u64 thread = java_read(&in, found.slot->thread_pointer + jvm->layout.current_thread, 8);
  const __u64 state = java_read(&in, thread + jvm->layout.thread_state, 4);
  if (in.failed) return STANCE_UNKNOWN;
  if (state == jvm->layout.blocked_state) return STANCE_BLOCKED;
  return state == jvm->layout.native_state ? STANCE_IN_NATIVE : STANCE_UNSAFE;
}

static __always_inline void send_block(void* context, const struct pt_regs* regs, struct followed found,
                                       struct jvm_context* jvm) {
  struct block_event* block = bpf_ringbuf_reserve(&events, sizeof *block, 0);
  if (!block) {
    count_loss(LOSS_PAUSE_DETAILS);
    jvm->safepoint.lost_details = true;
    return;
  }
  block->origin = origin_of(EVENT_BLOCK, found, jvm);
  block->system_call = system_call_of(regs);
  __u64 argument = first_argument_of(regs);
  barrier_var(argument);  // The verifier allows no single load from either of two kinds of pointer.
  block->argument = block->system_call == NOT_A_SYSTEM_CALL ? found.thread->fault_address : argument;
  block->stack_size = bpf_get_stack(context, block->stack, sizeof block->stack, 0);
  bpf_ringbuf_submit(block, BPF_RB_NO_WAKEUP);
}

// The current task leaves its CPU.
static __always_inline void send_running_span(void* context, struct task_struct* task, struct followed found,
                                              struct jvm_context* jvm, enum thread_state next, __u64 now,
                                              __u64 stolen_mark) {
  struct span_event span = {.next_state = next, .stance = read_stance(found, jvm)};
  begin_span(&span, task, found, jvm, now);
  span.excluded_ns = stolen_clock(task) - stolen_mark;
  send_detail(jvm, &span, sizeof span);

  const struct pt_regs* regs = (const void*)bpf_task_pt_regs(task);
  const long call = system_call_of(regs);
  // The VM thread naps between looks at the threads, and a GC worker between looks for work.
  found.thread->napping =
      (call == SYSTEM_CALL_NANOSLEEP || call == SYSTEM_CALL_CLOCK_NANOSLEEP) && task->__state & TASK_INTERRUPTIBLE;
  const bool blocks = next == STATE_IO || next == STATE_FAULT || (next == STATE_SLEEP && !found.thread->napping);
  if (blocks && (found.slot->role != ROLE_JAVA || span.stance == STANCE_UNSAFE)) send_block(context, regs, found, jvm);
}

// Ends a span of running without a change of state. The next one may claim to have begun earlier than this one ended.
static __always_inline void send_running_mark(struct task_struct* task, struct followed found, struct jvm_context* jvm,
                                              __u64 now) {
  struct span_event span = {.next_state = STATE_RUNNING, .stance = read_stance(found, jvm)};
  begin_span(&span, task, found, jvm, now);
  send_detail(jvm, &span, sizeof span);
}

// The task gets the current CPU.
static __always_inline void send_waiting_span(struct task_struct* task, struct followed found, struct jvm_context* jvm,
                                              __u64 now, __u64 throttled_ns) {
  struct span_event span = {
      .next_state = STATE_RUNNING, .excluded_ns = throttled_ns, .cpu = bpf_get_smp_processor_id()};
  begin_span(&span, task, found, jvm, now);
  // If this CPU has just pulled it over, the wait was for another one, whose tenant is still there.
  const struct cfs_rq* queue = (const struct cfs_rq*)found.thread->queue;
  if (queue && queue != quota_queue(task)) {
    span.cpu = BPF_CORE_READ(queue, rq, cpu);
    send_tenancy(BPF_CORE_READ(queue, rq, curr), span.cpu, now);
  }
  send_detail(jvm, &span, sizeof span);
}

// The task is woken.
static __always_inline void send_blocked_span(struct task_struct* task, struct followed found, struct jvm_context* jvm,
                                              enum thread_state next, __u64 now) {
  struct span_event span = {.next_state = next};
  begin_span(&span, task, found, jvm, now);
  send_detail(jvm, &span, sizeof span);
}
