// Safepoints. The VM thread passes these probes in order, and the last one sends what the others noted.
#include "bpf/counters.h"
#include "bpf/spans.h"
#include "bpf/watched_words.h"

__s32 safepoints_in_progress;

struct request {
  __u64 operation;  // Its address, or that of its name.
  __u64 jvm;
};

struct requester {
  __u64 serial;
  __u64 slot;
};

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 4096);
  __type(key, struct request);
  __type(value, struct requester);
} requests SEC(".maps");

// Null unless the current thread's JVM is in a safepoint whose beginning was seen.
static __always_inline struct jvm_context* jvm_in_safepoint(void) {
  struct jvm_context* jvm = find_current().jvm;
  return jvm && in_safepoint(jvm) ? jvm : NULL;
}

// Runs on the thread that asks for an operation.
SEC("uprobe")
int at_request(struct pt_regs* regs) {
  const struct current current = find_current();
  if (!current.jvm) return 0;
  const struct request request = {probe_argument(regs), current.task.slot->jvm};
  const struct requester requester = {current.task.slot->serial, current.task.thread->slot};
  bpf_map_update_elem(&requests, &request, &requester, BPF_ANY);
  return 0;
}

SEC("uprobe")
int at_safepoint_begin(struct pt_regs* regs) {
  const struct current current = find_current();
  struct jvm_context* jvm = current.jvm;
  if (!jvm) return 0;
  struct safepoint_event* safepoint = &jvm->safepoint;
  __builtin_memset(safepoint, 0, __builtin_offsetof(struct safepoint_event, before));
  read_counts(bpf_get_current_task_btf(), &safepoint->counts_before);
  if (!in_safepoint(jvm)) __sync_fetch_and_add(&safepoints_in_progress, 1);
  jvm->g1_timer = 0;
  jvm->epoch = (jvm->epoch + 1) | 1;
  safepoint->origin = origin_of(EVENT_SAFEPOINT, current.task, jvm);
  safepoint->begin_ns = bpf_ktime_get_ns();
  mark_counters(current.task);
  return 0;
}

SEC("uprobe")
int at_synchronized(struct pt_regs* regs) {
  const __u64 now = bpf_ktime_get_ns();
  struct jvm_context* jvm = jvm_in_safepoint();
  if (!jvm) return 0;
  jvm->safepoint.synchronized_ns = jvm->safepoint.reached_ns = now;
  jvm->safepoint.synchronized_argument = probe_argument(regs);
  return 0;
}

// `argument` is the operation's name, or the operation itself.
static __always_inline int begin_operation(__u64 argument, bool named) {
  struct jvm_context* jvm = jvm_in_safepoint();
  if (!jvm) return 0;  // Handshakes are operations too.
  struct safepoint_event* safepoint = &jvm->safepoint;
  if (!safepoint->reached_ns) safepoint->reached_ns = bpf_ktime_get_ns();

  __u64 id = argument;
  if (!named) read_target(NULL, &id, sizeof id, argument);
  const __u32 count = safepoint->operation_count;
  bool repeat = false;
  for (__u32 i = 0; i < MAX_OPERATIONS; ++i) repeat |= safepoint->operations[i].id == id;
  if (!repeat && count < MAX_OPERATIONS) {
    struct vm_operation* operation = &safepoint->operations[count];
    operation->id = id;
    if (named) bpf_probe_read_user_str(operation->name, NAME_LENGTH, (const char*)argument);
    safepoint->operation_count = count + 1;

    const struct request request = {argument, safepoint->origin.jvm};
    const struct requester* requester = bpf_map_lookup_elem(&requests, &request);
    if (requester) {
      operation->requester_serial = requester->serial;
      operation->requester_slot = requester->slot;
    }
  }

  safepoint->operations_end_ns = 0;
  if (safepoint->operations_begin_ns) return 0;
  copy_watched_words(jvm, &safepoint->before);
  safepoint->operations_begin_ns = bpf_ktime_get_ns();
  return 0;
}

SEC("uprobe")
int at_named_operation_begin(struct pt_regs* regs) {
  return begin_operation(probe_argument(regs), true);
}

SEC("uprobe")
int at_operation_begin(struct pt_regs* regs) {
  return begin_operation(probe_argument(regs), false);
}

SEC("uprobe")
int at_heap_counted(struct pt_regs* regs) {
  struct jvm_context* jvm = jvm_in_safepoint();
  // A young collection may be followed by a full one.
  if (!jvm || jvm->safepoint.late_used_bytes) return 0;
  read_target(NULL, &jvm->safepoint.late_used_bytes, sizeof(__u64), jvm->late_used_address);
  return 0;
}

SEC("uprobe")
int at_collected(struct pt_regs* regs) {
  struct jvm_context* jvm = jvm_in_safepoint();
  if (!jvm) return 0;
  copy_watched_words(jvm, &jvm->safepoint.collected);
  jvm->safepoint.has_collected = true;
  return 0;
}

SEC("uprobe")
int at_g1_timer(struct pt_regs* regs) {
  struct jvm_context* jvm = jvm_in_safepoint();
  if (jvm) jvm->g1_timer = probe_argument(regs);
  return 0;
}

// One of G1's arrays with a figure for each worker: {data, unsigned count, ..., title}. False if it is not that.
static __always_inline bool send_worker_array(struct jvm_context* jvm, __u64 array) {
  struct worker_times_event* event = &jvm->worker_times;
  __u64 members[4];
  if (read_target(NULL, members, sizeof members, array) != 0) return false;

  __u64 count = (__u32)members[1];
  barrier_var(count);
  if (count > MAX_WORKERS) count = MAX_WORKERS;
  event->count = count;
  if (read_target(NULL, event->seconds, count * sizeof(__u64), members[0]) != 0) return false;
  bpf_probe_read_user_str(event->title, NAME_LENGTH,
                          (const char*)(jvm->g1_title_offset == 16 ? members[2] : members[3]));
  send_detail(jvm, event, __builtin_offsetof(struct worker_times_event, seconds) + count * sizeof(__u64));
  return true;
}

// G1 hands its workers' times over as doubles in registers, which a probe cannot read, so its timer is read instead. It
// has a pointer to an array for each phase. How many is not known: some are null, and after the last come members that
// are no pointers at all.
static __always_inline void send_worker_times(struct jvm_context* jvm) {
  enum { MAX_PHASES = 80, FIRST_WORK_ITEM_OFFSET = 40 };
  struct worker_times_event* event = &jvm->worker_times;
  event->origin = jvm->safepoint.origin;
  event->origin.type = EVENT_WORKER_TIMES;
  jvm->g1_heap_root_times = 0;
  for (__u32 i = 0; i < MAX_PHASES; ++i) {
    __u64 phase = 0;
    read_target(NULL, &phase, sizeof phase, jvm->g1_timer + jvm->g1_phases_offset + i * sizeof phase);
    if (!phase) continue;
    if (!send_worker_array(jvm, phase)) break;
    if (*(const __u64*)event->title == *(const __u64*)"Scan Heap Roots") jvm->g1_heap_root_times = phase;
  }
  // The first thing that this phase counts is the cards that it scanned.
  __u64 cards = 0;
  if (jvm->g1_heap_root_times)
    read_target(NULL, &cards, sizeof cards, jvm->g1_heap_root_times + FIRST_WORK_ITEM_OFFSET);
  if (cards) send_worker_array(jvm, cards);
}

SEC("uprobe")
int at_operation_end(struct pt_regs* regs) {
  struct jvm_context* jvm = jvm_in_safepoint();
  if (!jvm || !jvm->safepoint.operations_begin_ns) return 0;
  jvm->safepoint.operations_end_ns = bpf_ktime_get_ns();
  copy_outcome(jvm);
  return 0;
}

SEC("uprobe")
int at_safepoint_end(struct pt_regs* regs) {
  const __u64 now = bpf_ktime_get_ns();
  struct jvm_context* jvm = find_current().jvm;
  if (!jvm) return 0;
  if (!in_safepoint(jvm)) {  // It began before the probes were attached, and may have moved objects since.
    jvm->epoch += 2;
    return 0;
  }
  mark_own_counters();
  jvm->safepoint_ends_ns[jvm->epoch / 2 % KEPT_SAFEPOINT_ENDS] = now;
  store_fence();
  ++jvm->epoch;
  __sync_fetch_and_add(&safepoints_in_progress, -1);

  jvm->safepoint.end_ns = now;
  jvm->safepoint.end_argument = probe_argument(regs);
  read_counts(bpf_get_current_task_btf(), &jvm->safepoint.counts_after);
  // The timer keeps its figures until the next pause. Since JDK 13 the application is running again by now.
  if (jvm->g1_timer) send_worker_times(jvm);
  send_event(&jvm->safepoint, sizeof jvm->safepoint, LOSS_SAFEPOINTS);
  return 0;
}
