// Samples allocations where they leave the fast path: as a thread takes a new TLAB, or allocates outside one.
#include "bpf/sampling.h"

// It needs the definitions above.
#include <bpf/usdt.bpf.h>

enum { SHORTEST_GAP_NS = 2 * 1000 * 1000, WHOLE_STRIDE = 256 };

// The JVM's stride counts as it stands now, so that a burst of allocation does not leave its threads unsampled for
// long.
static __always_inline __u64 stride_of(const struct sampled_thread* thread, const struct target* target) {
  const __u64 least = target->layout->allocation_stride;
  return thread->stride > least ? thread->stride : least;
}

// The stride follows the thread's rate of allocation, which bounds the cost. It does so slowly and with jitter, so that
// each byte still has the same chance, whatever the rhythm of the program.
static __always_inline void plan_next_sample(struct sampled_thread* thread, __u64 stride, __u64 bytes, __u64 now) {
  const __u64 gap_ns = now - thread->sampled_ns;
  if (gap_ns < SHORTEST_GAP_NS && sampling.stride_grows) thread->stride = stride + stride / 8 + 1;
  if (gap_ns > 2 * SHORTEST_GAP_NS) thread->stride -= thread->stride / 8;
  thread->jitter = WHOLE_STRIDE / 2 + bpf_get_prandom_u32() % WHOLE_STRIDE;
  thread->sampled_bytes = bytes;
  thread->sampled_ns = now;
}

// By now the thread's own count includes the TLAB that it has given up, or the object that did not fit. The samples of
// a thread therefore add up to exactly that count.
SEC("uprobe")
int BPF_KPROBE(sample_allocation, __u64 klass) {
  const struct target target = find_target(bpf_get_current_task_btf());
  struct sampled_thread* thread = target.jvm ? memory_of(&target) : NULL;
  if (!thread) return 0;
  struct java_reader in = {.layout = &target.jvm->layout};
  const __u64 java_thread = java_read(&in, thread_pointer_of(target.task) + in.layout->current_thread, 8);
  const __u64 bytes = java_read(&in, java_thread + in.layout->allocated_bytes, 8);
  const bool rejoined = bytes < thread->sampled_bytes;  // With a new count.
  const __u64 stride = stride_of(thread, &target);
  const __u64 due_bytes = thread->sampled_bytes + stride * thread->jitter / WHOLE_STRIDE;
  if (in.failed || (bytes < due_bytes && !rejoined)) return 0;

  const __u64 now = bpf_ktime_get_ns();
  const struct sample_facts facts = {.weight = rejoined ? bytes : bytes - thread->sampled_bytes, .subject = klass};
  const bool has_baseline = thread->jitter || target.found.slot->newborn;
  // The bytes of a sample that is lost go to the next.
  if (has_baseline && facts.weight && !send_sample(ctx, &target, SAMPLE_ALLOCATION, now, &facts, ONLY_JAVA_FRAMES)) {
    return 0;
  }
  plan_next_sample(thread, stride, bytes, now);
  return 0;
}

// Fires for every object, in a JVM that was started with -XX:+DTraceAllocProbes.
SEC("usdt")
int BPF_USDT(sample_object, long java_id, __u64 name, int name_length, long size) {
  const struct target target = find_target(bpf_get_current_task_btf());
  const struct sample_facts facts = {.weight = size, .subject = name, .subject_length = name_length};
  if (target.jvm) send_sample(ctx, &target, SAMPLE_OBJECT, bpf_ktime_get_ns(), &facts, ONLY_JAVA_FRAMES);
  return 0;
}
