// Samples threads as they leave their CPUs, and says when they are back. This is attached after the scheduler program,
// so a slot already has the new state and its time.
#include "bpf/sampling.h"

enum {
  WAIT_DISCOUNT = 8,
  MOST_SAVED = 128,
  MAX_SCALE = 1024,
};

// A thread pays for samples with the time that it runs, and at a discount with the time that it waits. While it has
// savings every block is sampled. After that, one in so many is, and counts for them all. The choice rests on the past
// alone, so the estimate is unbiased however long this block turns out to be.
static __always_inline __u32 scale_of_block(struct sampled_thread* thread, __u64 now, __u64 price_ns) {
  const __u64 earned = now - thread->resumed_ns + (thread->resumed_ns - thread->left_ns) / WAIT_DISCOUNT;
  thread->saved_ns += earned;
  if (thread->saved_ns > MOST_SAVED * price_ns) thread->saved_ns = MOST_SAVED * price_ns;
  if (thread->saved_ns < price_ns) return price_ns / (earned + price_ns / MAX_SCALE) + 1;
  thread->saved_ns -= price_ns;
  return 1;
}

// The price follows the load only every tenth of a second, and a pool of threads can spend its savings faster than
// that.
static __always_inline __u32 scale_of_backlog(void) {
  const __u64 eighths =
      8 * bpf_ringbuf_query(&samples, BPF_RB_AVAIL_DATA) / bpf_ringbuf_query(&samples, BPF_RB_RING_SIZE);
  return eighths < 4 ? 1 : 1 << 2 * (eighths - 3);
}

static __always_inline void describe_lock(const struct target* target, struct sample_facts* facts) {
  const struct java_memo* memo = &target->found.thread->memo;
  struct java_reader in = {.layout = &target->jvm->layout};
  __u64 monitor = java_read(&in, memo->thread + in.layout->pending_monitor, 8);
  if (!monitor) monitor = java_read(&in, memo->thread + in.layout->waiting_monitor, 8);

  __u64 object = 0;
  if (monitor) {
    const __u64 member = monitor + target->layout->monitor_object;
    object = java_root(&in, target->layout->monitor_through_handle ? java_read(&in, member, 8) : member);
    facts->owner = java_read(&in, monitor + target->layout->monitor_owner, 8);
  } else {
    object = java_reference(&in, memo->object + in.layout->park_blocker);
  }
  facts->lock = monitor ? monitor : object;
  const __u64 klass = java_klass(&in, object);
  if (in.failed) return;
  facts->subject = klass;
  if (monitor || facts->state != STATE_LOCK) return;
  const __u64 owner = java_reference(&in, object + target->layout->lock_owner);
  facts->owner = java_read(&in, owner + in.layout->java_thread, 8);
}

static __always_inline void block(void* context, struct task_struct* task) {
  const struct target target = find_target(task);
  struct sampled_thread* thread = target.jvm ? memory_of(&target) : NULL;
  if (!thread) return;
  const __u64 now = target.found.slot->since_ns;
  __u32 scale = scale_of_block(thread, now, target.layout->block_price_ns);
  thread->left_ns = now;
  thread->block_sent = false;
  if (bpf_get_prandom_u32() % scale != 0 || task->flags & PF_EXITING) return;
  const __u32 backlog = scale_of_backlog();
  if (bpf_get_prandom_u32() % backlog != 0) return;
  scale *= backlog;

  struct sample_facts facts = {.weight = scale, .state = target.found.slot->state};
  enum sample_depth depth = sampling.kernel_frames_of_blocks ? WITH_KERNEL_FRAMES : USER_FRAMES;
  if (sampling.only_lock_blocks) {
    // Waits are no contention, but many that end together are.
    if ((facts.state != STATE_LOCK && facts.state != STATE_WAIT) || !target.found.thread->memo.thread) return;
    describe_lock(&target, &facts);
    depth = ONLY_JAVA_FRAMES;
  }
  thread->block_sent = send_sample(context, &target, SAMPLE_BLOCK, now, &facts, depth);
}

static __always_inline void resume(struct task_struct* task) {
  const struct target target = find_target(task);
  struct sampled_thread* thread = target.jvm ? memory_of(&target) : NULL;
  if (!thread) return;
  thread->resumed_ns = target.found.slot->since_ns;
  if (!thread->block_sent && thread->resumed_ns - thread->left_ns < LONG_BLOCK_NS) return;
  struct sample_head head = head_of(&target, SAMPLE_RESUME, thread->resumed_ns);
  if (bpf_ringbuf_output(&samples, &head, sizeof head, BPF_RB_NO_WAKEUP) != 0) count_loss(LOSS_SAMPLES);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(sample_blocks, bool preempted, struct task_struct* previous, struct task_struct* next) {
  resume(next);
  block(ctx, previous);
  return 0;
}
