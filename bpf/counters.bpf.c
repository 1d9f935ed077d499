// Performance counters. Each runs on every CPU all the time, and a thread is charged what it rose by while the thread
// had that CPU. An event for each thread would have to be saved and restored at each of its context switches.
#include "bpf/counters.h"

const volatile __u32 counter_count = 0;

// For each CPU in turn, `counter_count` events.
struct {
  __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, __u32);
} counter_events SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(max_entries, 1);  // MAX_THREADS, if there are counters.
  __type(key, __u32);
  __type(value, struct thread_counters);
} counter_totals SEC(".maps");

// Where a CPU's counters stood when the thread that has it was last charged, or came.
struct cpu_mark {
  __u64 serial;
  struct counter_reading readings[MAX_COUNTERS];
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct cpu_mark);
} counter_marks SEC(".maps");

// A reading that fails is all zeros, and adds nothing at either end of a stretch.
static __always_inline void read_counter(__u32 index, struct counter_reading* reading) {
  bpf_perf_event_read_value(&counter_events, bpf_get_smp_processor_id() * counter_count + index, (void*)reading,
                            sizeof *reading);
}

static __always_inline void add_rise(struct counter_reading* total, const struct counter_reading* from,
                                     const struct counter_reading* to) {
  if (!from->enabled_ns || !to->enabled_ns) return;
  total->value += to->value - from->value;
  total->enabled_ns += to->enabled_ns - from->enabled_ns;
  total->running_ns += to->running_ns - from->running_ns;
}

// The only writer of the marks and the totals. Interrupts are off.
__noinline int charge_counters(__u32 slot, __u64 serial, __u64 next_serial) {
  if (!counter_count) return 0;
  const __u32 zero = 0;
  struct cpu_mark* mark = bpf_map_lookup_elem(&counter_marks, &zero);
  if (!mark) return 0;
  struct thread_counters* thread =
      serial && mark->serial == serial ? bpf_map_lookup_elem(&counter_totals, &slot) : NULL;
  if (thread) {
    ++thread->sequence;
    store_fence();
    if (thread->serial != serial) __builtin_memset(thread->totals, 0, sizeof thread->totals);
    thread->serial = serial;
  }
  for (__u32 i = 0; i < MAX_COUNTERS && i < counter_count; ++i) {
    struct counter_reading now;
    read_counter(i, &now);
    if (thread) add_rise(&thread->totals[i], &mark->readings[i], &now);
    mark->readings[i] = now;
  }
  mark->serial = next_serial;
  store_fence();
  if (thread) ++thread->sequence;
  return 0;
}

// Sends a thread's totals, with what has not been charged yet if it has this CPU. A probe can be preempted, so this
// writes nothing, and sends nothing if the thread was charged meanwhile.
__noinline int send_counters(__u32 slot, enum event_type type) {
  if (!counter_count) return 0;
  const __u32 zero = 0;
  const struct cpu_mark* mark = bpf_map_lookup_elem(&counter_marks, &zero);
  const struct thread_counters* thread = bpf_map_lookup_elem(&counter_totals, &slot);
  const struct thread_slot* owner = bpf_map_lookup_elem(&slots, &slot);
  if (!mark || !thread || !owner) return 0;
  struct jvm_context* jvm = jvm_of(owner);

  struct counters_event* event = bpf_ringbuf_reserve(&events, sizeof *event, 0);
  if (!event) {
    count_loss(type == EVENT_COUNTERS ? LOSS_PAUSE_DETAILS : LOSS_THREAD_EXITS);
    if (jvm && type == EVENT_COUNTERS) jvm->safepoint.lost_details = true;
    return 0;
  }
  const __u64 sequence = *(const volatile __u64*)&thread->sequence;
  event->origin = (struct event_origin){type, owner->jvm, jvm ? jvm->epoch : 0, slot, owner->serial};
  event->time_ns = bpf_ktime_get_ns();
  if (thread->serial == owner->serial) {
    __builtin_memcpy(event->totals, thread->totals, sizeof event->totals);
  } else {
    __builtin_memset(event->totals, 0, sizeof event->totals);
  }
  const bool has_cpu = mark->serial == owner->serial;
  for (__u32 i = 0; i < MAX_COUNTERS && i < counter_count && has_cpu; ++i) {
    struct counter_reading now;
    read_counter(i, &now);
    add_rise(&event->totals[i], &mark->readings[i], &now);
  }
  if (sequence == *(const volatile __u64*)&thread->sequence) {
    bpf_ringbuf_submit(event, wakeup_flag());
  } else {
    bpf_ringbuf_discard(event, BPF_RB_NO_WAKEUP);
  }
  return 0;
}
