// Safepoints. The VM thread passes these probes in order, and the last one sends what the others noted.
#include "bpf/shared.h"

// It needs the definitions above.
#include <bpf/usdt.bpf.h>

// Null unless the current thread's JVM is in a safepoint whose beginning was seen.
static __always_inline struct jvm_context* jvm_in_safepoint(void) {
  const struct followed found = find_followed(bpf_get_current_task_btf());
  struct jvm_context* jvm = found.slot ? jvm_of(found.slot) : NULL;
  return jvm && in_safepoint(jvm) ? jvm : NULL;
}

static __always_inline __u32 copy_watched_words(const struct jvm_context* jvm, __u64* words) {
  __u32 mask = 0;
  for (__u32 i = 0; i < MAX_WATCHED_WORDS && jvm->watched[i]; ++i) {
    // Arithmetic and not a branch, which would double the verifier's paths with each word.
    const __u64 status = read_target(NULL, &words[i], sizeof *words, jvm->watched[i]);
    mask |= (__u32)(~status >> 63) << i;
  }
  return mask;
}

// A program that takes no argument serves for a USDT probe and for a function alike.
SEC("uprobe")
int BPF_KPROBE(at_safepoint_begin) {
  const struct followed found = find_followed(bpf_get_current_task_btf());
  struct jvm_context* jvm = found.slot ? jvm_of(found.slot) : NULL;
  if (!jvm) return 0;
  struct safepoint_event* safepoint = &jvm->safepoint;
  __builtin_memset(safepoint, 0, __builtin_offsetof(struct safepoint_event, before));
  safepoint->peak = safepoint->peak_samples = 0;
  safepoint->type = EVENT_SAFEPOINT;
  safepoint->jvm = found.slot->jvm;
  safepoint->vm_thread_slot = found.thread->slot;
  safepoint->vm_thread_serial = found.slot->serial;
  safepoint->epoch = jvm->epoch = (jvm->epoch + 1) | 1;
  safepoint->begin_ns = bpf_ktime_get_ns();
  return 0;
}

SEC("uprobe")
int BPF_KPROBE(at_synchronized, __u64 argument) {
  const __u64 now = bpf_ktime_get_ns();
  struct jvm_context* jvm = jvm_in_safepoint();
  if (!jvm) return 0;
  jvm->safepoint.synchronized_ns = now;
  jvm->safepoint.synchronized_argument = argument;
  return 0;
}

static __always_inline int begin_operation(__u64 id, const char* name) {
  struct jvm_context* jvm = jvm_in_safepoint();
  if (!jvm) return 0;  // Handshakes are operations too.
  struct safepoint_event* safepoint = &jvm->safepoint;

  const __u32 count = safepoint->operation_count;
  bool repeat = false;
  for (__u32 i = 0; i < MAX_OPERATIONS; ++i) repeat |= i < count && safepoint->operations[i].id == id;
  if (!repeat && count < MAX_OPERATIONS) {
    safepoint->operations[count].id = id;
    if (name) bpf_probe_read_user_str(safepoint->operations[count].name, OPERATION_NAME_LENGTH, name);
    safepoint->operation_count = count + 1;
  }

  safepoint->operations_end_ns = 0;
  if (safepoint->operations_begin_ns) return 0;
  safepoint->before_mask = copy_watched_words(jvm, safepoint->before);
  safepoint->operations_begin_ns = bpf_ktime_get_ns();
  return 0;
}

SEC("usdt")
int BPF_USDT(at_named_operation_begin, const char* name) {
  return begin_operation((__u64)name, name);
}

SEC("uprobe")
int BPF_KPROBE(at_operation_begin, __u64 operation) {
  __u64 vtable = 0;
  read_target(NULL, &vtable, sizeof vtable, operation);
  return begin_operation(vtable, NULL);
}

SEC("uprobe")
int BPF_KPROBE(at_operation_end) {
  struct jvm_context* jvm = jvm_in_safepoint();
  if (!jvm || !jvm->safepoint.operations_begin_ns) return 0;
  struct safepoint_event* safepoint = &jvm->safepoint;
  safepoint->operations_end_ns = bpf_ktime_get_ns();
  safepoint->after_mask = copy_watched_words(jvm, safepoint->after);
  bpf_probe_read_user_str(safepoint->cause, CAUSE_LENGTH, (const char*)jvm->cause_address);
  bpf_probe_read_user_str(safepoint->last_cause, CAUSE_LENGTH, (const char*)jvm->last_cause_address);
  return 0;
}

SEC("uprobe")
int BPF_KPROBE(at_safepoint_end, __u64 argument) {
  const __u64 now = bpf_ktime_get_ns();
  const struct followed found = find_followed(bpf_get_current_task_btf());
  struct jvm_context* jvm = found.slot ? jvm_of(found.slot) : NULL;
  if (!jvm) return 0;
  if (!in_safepoint(jvm)) {  // It began before the probes were attached, and may have moved objects since.
    jvm->epoch += 2;
    return 0;
  }
  jvm->safepoint_ends_ns[jvm->epoch / 2 % KEPT_SAFEPOINT_ENDS] = now;
  store_fence();
  ++jvm->epoch;
  jvm->safepoint.end_ns = now;
  jvm->safepoint.end_argument = argument;
  send_event(&jvm->safepoint, sizeof jvm->safepoint, LOSS_SAFEPOINTS);
  return 0;
}
