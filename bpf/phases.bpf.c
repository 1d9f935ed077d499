// The phases that collectors report to their timers, inside pauses and outside, and the stalls of threads that allocate
// faster than a concurrent collector frees.
#include "bpf/counters.h"
#include "bpf/spans.h"

static __always_inline int send_mark(enum phase_mark mark, __u64 name) {
  const __u64 now = bpf_ktime_get_ns();
  const struct current current = find_current();
  struct jvm_context* jvm = current.jvm;
  if (!jvm) return 0;
  // Concurrent phases have steps too, which pass the same probes.
  const bool concurrent = mark == MARK_CONCURRENT_BEGIN || mark == MARK_CONCURRENT_END;
  if (!concurrent && (!in_safepoint(jvm) || current.task.slot->serial != jvm->safepoint.origin.serial)) return 0;

  struct phase_event event = {.origin = origin_of(EVENT_PHASE, current.task, jvm), .mark = mark, .time_ns = now};
  // A name may be on the stack, so it cannot be read later.
  if (name) bpf_probe_read_user_str(event.name, NAME_LENGTH, (const char*)name);
  if (concurrent) {
    event.concurrent_cpu_ns = jvm->concurrent_cpu_ns + now - current.task.slot->since_ns;
    send_event(&event, sizeof event, LOSS_CONCURRENT_EVENTS);
  } else {
    send_detail(jvm, &event, sizeof event);
    mark_counters(current.task);
  }
  return 0;
}

SEC("uprobe")
int at_pause_name(struct pt_regs* regs) {
  return send_mark(MARK_PAUSE_NAME, probe_argument(regs));
}

SEC("uprobe")
int at_phase_begin(struct pt_regs* regs) {
  return send_mark(MARK_PHASE_BEGIN, probe_argument(regs));
}

SEC("uprobe")
int at_phase_end(struct pt_regs* regs) {
  return send_mark(MARK_PHASE_END, 0);
}

SEC("uprobe")
int at_concurrent_begin(struct pt_regs* regs) {
  return send_mark(MARK_CONCURRENT_BEGIN, probe_argument(regs));
}

SEC("uprobe")
int at_concurrent_end(struct pt_regs* regs) {
  return send_mark(MARK_CONCURRENT_END, 0);
}

// ZGC reports a stall when it is over. The arguments are the phase, whose name is its third word, and the two times.
static __always_inline int send_timed_stall(__u64 phase, __u64 start, __u64 end) {
  const struct current current = find_current();
  if (!current.jvm) return 0;
  struct java_reader in = {.layout = &current.jvm->layout};
  struct stall_event event = {
      .origin = origin_of(EVENT_STALL, current.task, current.jvm),
      .kind = STALL_NAMED,
      .end_ns = bpf_ktime_get_ns(),
      .duration_ns = java_read(&in, end, 8) - java_read(&in, start, 8),
  };
  bpf_probe_read_user_str(event.name, NAME_LENGTH, (const char*)java_read(&in, phase + 16, 8));
  if (in.failed) {
    count_loss(LOSS_CONCURRENT_EVENTS);
  } else {
    send_event(&event, sizeof event, LOSS_CONCURRENT_EVENTS);
  }
  return 0;
}

SEC("uprobe")
int BPF_KPROBE(at_stall_end, __u64 phase, __u64 start, __u64 end) {
  return send_timed_stall(phase, start, end);
}

SEC("uprobe")
int BPF_KPROBE(at_stall_end_with_timer, __u64 phase, __u64 timer, __u64 start, __u64 end) {
  return send_timed_stall(phase, start, end);
}

// Shenandoah's stalls have only a beginning to probe, since a return probe is not safe on a Java thread. The scheduler
// program ends them, when the thread is woken.
static __always_inline int begin_stall(enum stall_kind kind) {
  const struct current current = find_current();
  if (!current.jvm) return 0;
  current.task.thread->stall_kind = kind;
  current.task.thread->stall_ns = bpf_ktime_get_ns();
  return 0;
}

SEC("uprobe")
int at_allocation_failure(struct pt_regs* regs) {
  return begin_stall(STALL_ALLOCATION_FAILURE);
}

SEC("uprobe")
int at_pacing(struct pt_regs* regs) {
  return begin_stall(STALL_PACING);
}
