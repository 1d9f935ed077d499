// Microstates. Each change of a followed thread's state adds the time since its last one to a counter in its slot.
#include "bpf/counters.h"
#include "bpf/residence.h"
#include "bpf/spans.h"

static __always_inline void begin_write(struct thread_slot* slot) {
  ++slot->sequence;
  store_fence();
}

static __always_inline void end_write(struct followed task) {
  store_fence();
  ++task.slot->sequence;
  mark_changed(task.thread);
}

static __always_inline void enter_state(struct followed task, const struct jvm_context* jvm, enum thread_state next,
                                        __u64 now, __u64 throttled_ns) {
  struct thread_slot* slot = task.slot;
  __u64 elapsed = now > slot->since_ns ? now - slot->since_ns : 0;
  if (throttled_ns > elapsed) throttled_ns = elapsed;
  if (slot->held_in && jvm) {
    const __u64 held = held_ns(slot, jvm, now);
    slot->state_ns[STATE_STOPPED] += held;
    elapsed -= held;
    slot->held_in = 0;
  }
  if (slot->unread && slot->state == STATE_WAIT) {
    count_loss(LOSS_JAVA_STATES);
    slot->unread = false;
  }
  // However a wait for a CPU began, the throttled clock says what it was.
  __u64 state = slot->state == STATE_THROTTLED ? STATE_RUNNABLE : slot->state;
  barrier_var(state);  // So that the register which is checked is the one which indexes.
  if (throttled_ns) slot->state_ns[STATE_THROTTLED] += throttled_ns;
  if (state < STATE_COUNT) slot->state_ns[state] += elapsed - throttled_ns;
  slot->state = next;
  slot->since_ns = now;
}

// Sets the current thread's role, and if it blocks in a futex, returns why. It is a function of its own so that the
// verifier goes through it once, and not once for each way to get here.
__noinline int ask_jvm(bool in_futex, __u64 futex) {
  const struct current current = find_current();
  const struct jvm_context* jvm = current.jvm;
  if (!jvm) return STATE_WAIT;
  struct thread* thread = current.task.thread;
  struct thread_slot* slot = current.task.slot;
  struct java_reader in = {.layout = &jvm->layout};
  const __u32 epoch = jvm->epoch;
  const bool moving = epoch & 1;

  if (!thread->memo.thread || thread->memo_epoch != epoch || moving || !jvm->moves_only_at_safepoints) {
    const enum thread_role role = java_find_thread(&in, &thread->memo, slot->thread_pointer);
    thread->memo_epoch = epoch;
    // In the middle of a collection a thread's object may be nowhere to be found.
    if (!moving || slot->role != ROLE_JAVA) slot->role = role;
  }
  const int state = in_futex && thread->memo.thread ? (int)java_blocked_state(&in, &thread->memo, futex) : STATE_WAIT;
  if (!in.failed) return state;
  slot->unread = in_futex && !moving;
  return STATE_WAIT;
}

// A new Java thread waits for its parent once or twice before it has its object, and may never wait again.
static __always_inline bool has_doubtful_role(const struct thread_slot* slot) {
  enum { WAITS_AT_BIRTH = 8 };
  return slot->role == ROLE_UNKNOWN || (slot->role != ROLE_JAVA && slot->voluntary_switches < WAITS_AT_BIRTH);
}

static __always_inline void release_slot(struct followed task) {
  struct thread_exit_event* event = bpf_ringbuf_reserve(&events, sizeof *event, 0);
  if (event) {
    event->type = EVENT_THREAD_EXIT;
    bpf_probe_read_kernel(event->slot, sizeof event->slot, task.slot);
    bpf_ringbuf_submit(event, wakeup_flag());
  } else {
    count_loss(LOSS_THREAD_EXITS);
  }
  begin_write(task.slot);
  task.slot->vacant = true;
  end_write(task);
  bpf_map_push_elem(&free_slots, &task.thread->slot, 0);
  task.thread->slot = MAX_THREADS;
}

// Returns the time of the switch.
static __always_inline __u64 switch_out(void* context, struct task_struct* task, struct followed found,
                                        bool preempted) {
  struct thread_slot* slot = found.slot;
  struct jvm_context* jvm = jvm_of(slot);
  const unsigned int task_state = task->__state;
  __u64 stolen_mark = found.thread->clock_mark;
  const __u64 cpu_before_ns = slot->cpu_time.total_ns;

  begin_write(slot);
  read_cpu_time(task, &slot->cpu_time);
  // It got its CPU unseen, as when that was in the instant of its adoption. Its CPU time says when.
  if (slot->state != STATE_RUNNING) {
    const __u64 began_ns = bpf_ktime_get_ns() - (slot->cpu_time.total_ns - cpu_before_ns);
    enter_state(found, jvm, STATE_RUNNING, began_ns > slot->since_ns ? began_ns : slot->since_ns, 0);
    stolen_mark = stolen_clock(task);
  }
  slot->priority = (__s16)(task->prio - MAX_RT_PRIO);
  slot->thread_pointer = thread_pointer_of(task);
  enum thread_state next;
  __u64 futex = 0;
  if (preempted || task_state == TASK_RUNNING) {
    ++slot->involuntary_switches;
    next = begin_cpu_wait(task, found.thread);
  } else {
    ++slot->voluntary_switches;
    const struct pt_regs* regs = (const void*)bpf_task_pt_regs(task);
    next = blocked_state(task_state, regs);
    if (system_call_of(regs) == SYSTEM_CALL_FUTEX) futex = first_argument_of(regs);
  }
  const bool in_futex = next == STATE_WAIT;
  if (jvm && jvm->layout.known && (in_futex || has_doubtful_role(slot))) {
    const enum thread_state java_state = ask_jvm(in_futex, futex);
    if (in_futex) next = java_state;
  }

  const __u64 now = bpf_ktime_get_ns();
  if (jvm && wants_spans(found, jvm, now)) send_running_span(context, task, found, jvm, next, now, stolen_mark);
  note_run(slot, now);
  enter_state(found, jvm, next, now, 0);
  if (jvm && in_safepoint(jvm)) {
    // A thread that wakes from a sleep into a safepoint still has the status of that sleep.
    if (in_futex && slot->role == ROLE_JAVA) slot->held_in = jvm->epoch | 1;
  } else if (jvm && slot->role == ROLE_INTERNAL && slot->serial != jvm->safepoint.origin.serial) {
    __sync_fetch_and_add(&jvm->concurrent_cpu_ns, slot->cpu_time.total_ns - cpu_before_ns);
  }
  end_write(found);
  if (task_state == TASK_DEAD && !preempted) {
    if (jvm && !task->signal->live.counter) jvm->exited_pid = slot->pid;
    release_slot(found);
  }
  return now;
}

static __always_inline __u64 throttled_while_waiting(struct task_struct* task, struct followed found) {
  struct cfs_rq* queue = quota_queue(task);
  if (!queue || (found.slot->state != STATE_RUNNABLE && found.slot->state != STATE_THROTTLED)) return 0;
  const struct thread* thread = found.thread;
  // A throttled task stays on its queue, so if it has moved to another CPU, the old queue's clock is the one to read.
  const __u64 clock = (__u64)queue == thread->queue ? throttled_clock(queue) : throttled_clock_at(thread->queue);
  return clock > thread->clock_mark ? clock - thread->clock_mark : 0;
}

static __always_inline void switch_in(struct task_struct* task, struct followed found, __u64 now) {
  struct jvm_context* jvm = jvm_of(found.slot);
  const __u64 throttled_ns = throttled_while_waiting(task, found);
  if (jvm && wants_spans(found, jvm, now)) send_waiting_span(task, found, jvm, now, throttled_ns);

  note_arrival(found.slot);
  begin_write(found.slot);
  enter_state(found, jvm, STATE_RUNNING, now, throttled_ns);
  found.slot->cpu = bpf_get_smp_processor_id();
  found.thread->clock_mark = stolen_clock(task);
  end_write(found);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct* previous, struct task_struct* next) {
  const struct followed leaving = find_followed(previous);
  const struct followed coming = find_followed(next);
  count_switch(leaving, coming, previous->__state == TASK_DEAD && !preempted);
  end_tenancy(previous);
  const __u64 now = leaving.slot ? switch_out(ctx, previous, leaving, preempted) : 0;
  if (coming.slot) switch_in(next, coming, leaving.slot ? now : bpf_ktime_get_ns());
  return 0;
}

static __always_inline void end_stall(struct followed found, const struct jvm_context* jvm, __u64 now) {
  struct stall_event event = {
      .origin = origin_of(EVENT_STALL, found, jvm),
      .kind = found.thread->stall_kind,
      .end_ns = now,
      .duration_ns = now - found.thread->stall_ns,
  };
  found.thread->stall_ns = 0;
  // If it went on to block for some other reason, it never had to wait for the collector.
  if (found.slot->state == STATE_STOPPED) send_event(&event, sizeof event, LOSS_CONCURRENT_EVENTS);
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct* task) {
  const struct followed found = find_followed(task);
  // A task can be woken before it has got as far as blocking.
  if (!found.slot || found.slot->state <= STATE_THROTTLED) return 0;
  struct jvm_context* jvm = jvm_of(found.slot);
  const enum thread_state next = begin_cpu_wait(task, found.thread);
  const __u64 now = bpf_ktime_get_ns();
  if (jvm && wants_spans(found, jvm, now)) send_blocked_span(task, found, jvm, next, now);
  if (jvm && found.thread->stall_ns) end_stall(found, jvm, now);

  begin_write(found.slot);
  enter_state(found, jvm, next, now, 0);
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
  const __u64 now = bpf_ktime_get_ns();
  struct jvm_context* jvm = jvm_of(slot);
  if (jvm && jvm->layout.known && has_doubtful_role(slot)) ask_jvm(false, 0);
  if (jvm && wants_spans(found, jvm, now)) send_running_mark(task, found, jvm, now);
  settle_counters(found);
  note_run(slot, now);
  enter_state(found, jvm, STATE_RUNNING, now, 0);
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
