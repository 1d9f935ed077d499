// Microstates. Each change of a followed thread's state adds the time since its last one to a counter in its slot.
#include "bpf/microstate.h"

static __always_inline void begin_write(struct thread_slot* slot) {
  ++slot->sequence;
  store_fence();
}

static __always_inline void end_write(struct followed task) {
  store_fence();
  ++task.slot->sequence;
  mark_changed(task.thread);
}

// During a safepoint, and only then, the single state changes of the JVM's own threads go to user space.
static __always_inline void send_span(struct followed task, struct jvm_context* jvm, enum thread_state next, __u64 now,
                                      __u64 throttled_ns) {
  const struct thread_slot* slot = task.slot;
  struct span_event span = {
      .type = EVENT_SPAN,
      .slot = task.thread->slot,
      .serial = slot->serial,
      .jvm = slot->jvm,
      .state = slot->state,
      .next_state = next,
      .epoch = jvm->epoch,
      .since_ns = slot->since_ns,
      .until_ns = now,
      .throttled_ns = throttled_ns,
      .cpu_time = slot->cpu_time,
  };
  if (!send_event(&span, sizeof span, LOSS_SPANS)) jvm->safepoint.lost_spans = true;
}

static __always_inline void enter_state(struct followed task, struct jvm_context* jvm, enum thread_state next,
                                        __u64 throttled_ns) {
  struct thread_slot* slot = task.slot;
  const __u64 now = bpf_ktime_get_ns();
  __u64 elapsed = now > slot->since_ns ? now - slot->since_ns : 0;
  if (throttled_ns > elapsed) throttled_ns = elapsed;
  if (jvm && in_safepoint(jvm) && !slot->is_java) send_span(task, jvm, next, now, throttled_ns);

  if (slot->held_in && jvm) {
    const __u64 held = held_ns(slot, jvm, now);
    slot->state_ns[STATE_STOPPED] += held;
    elapsed -= held;
    slot->held_in = 0;
  }
  // However a wait for a CPU began, the throttled clock says what it was.
  const __u32 state = slot->state == STATE_THROTTLED ? STATE_RUNNABLE : slot->state;
  if (throttled_ns) slot->state_ns[STATE_THROTTLED] += throttled_ns;
  if (state < STATE_COUNT) slot->state_ns[state] += elapsed - throttled_ns;
  slot->state = next;
  slot->since_ns = now;
}

// Runs while the thread's address space is still the current one.
static __always_inline enum thread_state futex_state(struct followed task, struct jvm_context* jvm, __u64 futex) {
  struct java_reader in = {.layout = &jvm->layout};
  struct java_memo* memo = &task.thread->memo;
  const __u32 epoch = jvm->epoch;
  const bool moving = epoch & 1;
  if (!memo->thread || task.thread->memo_epoch != epoch || moving || !jvm->moves_only_at_safepoints) {
    java_find_thread(&in, memo, task.slot->thread_pointer);
    task.thread->memo_epoch = epoch;
    // In the middle of a collection a thread's object may be nowhere to be found.
    if (memo->thread || !moving) task.slot->is_java = memo->thread != 0;
  }
  const enum thread_state state = memo->thread ? java_blocked_state(&in, memo, futex) : STATE_WAIT;
  if (!in.failed) return state;
  if (!moving) count_loss(LOSS_JAVA_STATES);
  return STATE_WAIT;
}

static __always_inline void watch_peak(struct jvm_context* jvm) {
  struct safepoint_event* safepoint = &jvm->safepoint;
  if (!jvm->peak_address || !safepoint->operations_begin_ns || safepoint->operations_end_ns) return;
  // G1 has counted its last eden regions by the second time that the VM thread waits for its workers. Some waits later,
  // from JDK 17 on, it adds what it copied before it takes off what it freed.
  if (safepoint->peak_samples++ >= 2) return;
  __u64 value = 0;
  if (read_target(NULL, &value, sizeof value, jvm->peak_address) == 0 && value > safepoint->peak)
    safepoint->peak = value;
}

static __always_inline void release_slot(struct followed task) {
  struct thread_exit_event event = {.type = EVENT_THREAD_EXIT};
  bpf_probe_read_kernel(event.slot, sizeof event.slot, task.slot);
  send_event(&event, sizeof event, LOSS_THREAD_EXITS);
  begin_write(task.slot);
  task.slot->serial = 0;
  end_write(task);
  bpf_map_push_elem(&free_slots, &task.thread->slot, 0);
  task.thread->slot = MAX_THREADS;
}

static __always_inline void switch_out(struct task_struct* task, bool preempted) {
  const struct followed found = find_followed(task);
  struct thread_slot* slot = found.slot;
  if (!slot) return;
  struct jvm_context* jvm = jvm_of(slot);
  const unsigned int task_state = task->__state;

  begin_write(slot);
  read_cpu_time(task, &slot->cpu_time);
  slot->priority = (__s16)(task->prio - MAX_RT_PRIO);
  slot->thread_pointer = thread_pointer_of(task);
  enum thread_state next;
  bool held = false;
  if (preempted || task_state == TASK_RUNNING) {
    ++slot->involuntary_switches;
    next = begin_cpu_wait(task, found.thread);
  } else {
    ++slot->voluntary_switches;
    const struct pt_regs* regs = (const void*)bpf_task_pt_regs(task);
    next = blocked_state(task_state, regs);
    if (next == STATE_WAIT && jvm && jvm->layout.known) {
      next = futex_state(found, jvm, system_call_of(regs) == SYSTEM_CALL_FUTEX ? first_argument_of(regs) : 0);
      // A thread that wakes from a sleep into a safepoint still has the status of that sleep.
      held = slot->is_java && in_safepoint(jvm);
    }
  }
  enter_state(found, jvm, next, 0);
  if (held && jvm) slot->held_in = jvm->epoch | 1;
  end_write(found);

  if (jvm && in_safepoint(jvm) && slot->serial == jvm->safepoint.vm_thread_serial) watch_peak(jvm);
  if (task_state == TASK_DEAD && !preempted) release_slot(found);
}

static __always_inline __u64 throttled_while_waiting(struct task_struct* task, struct followed found) {
  struct cfs_rq* queue = quota_queue(task);
  if (!queue || (found.slot->state != STATE_RUNNABLE && found.slot->state != STATE_THROTTLED)) return 0;
  const struct thread* thread = found.thread;
  // A throttled task stays on its queue, so if it has moved to another CPU, the old queue's clock is the one to read.
  const __u64 clock = (__u64)queue == thread->queue ? throttled_clock(queue) : throttled_clock_at(thread->queue);
  return clock > thread->clock_mark ? clock - thread->clock_mark : 0;
}

static __always_inline void switch_in(struct task_struct* task) {
  const struct followed found = find_followed(task);
  if (!found.slot) return;
  begin_write(found.slot);
  enter_state(found, jvm_of(found.slot), STATE_RUNNING, throttled_while_waiting(task, found));
  found.slot->cpu = bpf_get_smp_processor_id();
  found.thread->clock_mark = stolen_clock(task);
  end_write(found);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct* previous, struct task_struct* next) {
  switch_out(previous, preempted);
  switch_in(next);
  return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct* task) {
  const struct followed found = find_followed(task);
  // A task can be woken before it has got as far as blocking.
  if (!found.slot || found.slot->state <= STATE_THROTTLED) return 0;
  begin_write(found.slot);
  enter_state(found, jvm_of(found.slot), begin_cpu_wait(task, found.thread), 0);
  end_write(found);
  return 0;
}

// Brings the slot of a thread that is on a CPU up to date. User space runs this on that CPU, with interrupts off.
SEC("raw_tp")
int settle_running(void* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  const struct followed found = find_followed(task);
  struct thread_slot* slot = found.slot;
  if (!slot || slot->state != STATE_RUNNING) return 0;

  begin_write(slot);
  const __u64 ran_before = slot->state_ns[STATE_RUNNING];
  enter_state(found, jvm_of(slot), STATE_RUNNING, 0);
  // The kernel's own total is as old as the last tick, which on a tickless CPU can be a second.
  const __u64 stolen = stolen_clock(task);
  const __u64 total =
      slot->cpu_time.total_ns + slot->state_ns[STATE_RUNNING] - ran_before - (stolen - found.thread->clock_mark);
  read_cpu_time(task, &slot->cpu_time);
  if (total > slot->cpu_time.total_ns) slot->cpu_time.total_ns = total;
  found.thread->clock_mark = stolen;
  slot->cpu = bpf_get_smp_processor_id();
  end_write(found);
  return 0;
}
