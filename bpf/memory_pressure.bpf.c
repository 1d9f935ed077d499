// Page faults and reclaim, as far as they hold a safepoint up.
#include "bpf/spans.h"

// Only here is the address at hand, which names the file if the thread goes on to block.
SEC("tp_btf/page_fault_user")
int BPF_PROG(on_page_fault, unsigned long address) {
  if (!safepoints_in_progress) return 0;
  struct thread* thread = bpf_task_storage_get(&threads, bpf_get_current_task_btf(), NULL, 0);
  if (thread) thread->fault_address = address;
  return 0;
}

static __always_inline int mark_reclaim(bool begins) {
  const struct current current = find_current();
  if (!current.jvm) return 0;
  struct thread* thread = current.task.thread;
  const __u64 now = bpf_ktime_get_ns();
  if (wants_spans(current.task, current.jvm, now))
    send_running_mark(bpf_get_current_task_btf(), current.task, current.jvm, now);
  if (begins || thread->reclaim_depth) thread->reclaim_depth += begins ? 1 : -1;
  return 0;
}

// Each is attached to three tracepoints: reclaim for the host, reclaim for a cgroup, and compaction.
SEC("raw_tp")
int on_reclaim_begin(void* context) {
  return mark_reclaim(true);
}

SEC("raw_tp")
int on_reclaim_end(void* context) {
  return mark_reclaim(false);
}
