// Safepoints of a JVM that has nowhere to put a probe. Its performance counters add them all up, and the VM thread
// blocks or wakes another thread soon after each one, so looking at those moments tells them apart. These programs are
// attached only while there is such a JVM.
#include "bpf/watched_words.h"

SEC("raw_tp")
int look_at_counters(void* context) {
  const struct current current = find_current();
  struct jvm_context* jvm = current.jvm;
  if (!jvm || current.task.slot->serial != jvm->vm_thread_serial) return 0;
  __u64 total = 0;
  if (read_target(NULL, &total, sizeof total, jvm->safepoint_time_address) != 0 || total == jvm->safepoint_time)
    return 0;

  jvm->safepoint_time = total;
  jvm->safepoint.origin = origin_of(EVENT_SAFEPOINT, current.task, jvm);
  jvm->safepoint.end_ns = bpf_ktime_get_ns();
  copy_outcome(jvm);
  send_event(&jvm->safepoint, sizeof jvm->safepoint, LOSS_SAFEPOINTS);
  return 0;
}
