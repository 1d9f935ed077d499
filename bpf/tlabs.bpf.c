// Tells a census which parts of eden the threads take, and when eden is emptied. It reads no object, and nothing waits
// for it: user space walks the memory, and judges afterwards whether it came in time.
#include "bpf/shared.h"

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 16 << 20);
} tlab_events SEC(".maps");

// Null unless the current thread is one of a JVM that is being counted.
static __always_inline struct counted_jvm* find_counted(const struct current* current) {
  return current->jvm && current->jvm->counted.ready ? &current->jvm->counted : NULL;
}

// User space looks every few milliseconds, and is woken only when the memory is about to go.
static __always_inline int send_tlab_event(const struct current* current, struct counted_jvm* counted,
                                           struct tlab_event* event) {
  event->jvm = current->task.slot->jvm;
  event->slot = current->task.thread->slot;
  event->serial = current->task.slot->serial;
  const bool urgent = event->type == TLAB_CYCLE_ENDS || event->type == TLAB_MARKING || event->type == TLAB_AT_REST;
  if (bpf_ringbuf_output(&tlab_events, event, sizeof *event, urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) != 0)
    __sync_fetch_and_add(&counted->lost_events, 1);
  return 0;
}

// `event->thread` is checked against the current thread, if it is given.
static __always_inline int send_with_tlab(struct tlab_event* event) {
  const struct current current = find_current();
  struct counted_jvm* counted = find_counted(&current);
  if (!counted) return 0;
  struct java_reader in = {.layout = &current.jvm->layout};
  const __u64 thread = java_read(&in, thread_pointer_of(bpf_get_current_task_btf()) + in.layout->current_thread, 8);
  if (!thread || (event->thread && event->thread != thread)) return 0;
  event->thread = thread;
  event->retired_bytes = (__s64)java_read(&in, thread + in.layout->allocated_bytes, 8);
  event->tlab_start = java_read(&in, thread + in.layout->tlab_start, 8);
  event->tlab_top = java_read(&in, thread + in.layout->tlab_top, 8);
  if (in.failed) return 0;
  // A thread that is in the runtime holds off any collection, so this cannot race with the end of a cycle.
  if (event->size && !(counted->filling & 1)) counted->filling |= 1;
  event->cycle = counted->filling / 2;
  return send_tlab_event(&current, counted, event);
}

SEC("uprobe")
int BPF_KPROBE(at_tlab_taken, __u64 klass, __u64 object, __u64 size) {
  struct tlab_event event = {.type = TLAB_TAKEN, .object = object, .size = size};
  return send_with_tlab(&event);
}

SEC("uprobe")
int BPF_KPROBE(at_tlab_bypassed, __u64 klass, __u64 object, __u64 size) {
  struct tlab_event event = {.type = TLAB_BYPASSED, .object = object, .size = size, .klass = klass};
  return send_with_tlab(&event);
}

SEC("uprobe")
int at_jvm_ending(struct pt_regs* regs) {
  struct tlab_event event = {.type = TLAB_AT_REST};
  return send_with_tlab(&event);
}

SEC("uprobe")
int at_tlab_given_up(struct pt_regs* regs) {
  struct tlab_event event = {.type = TLAB_GIVEN_UP, .thread = probe_argument(regs)};
  return send_with_tlab(&event);
}

// The threads that remain when a JVM ends are killed, and their counters are needed to know what was missed.
SEC("tp_btf/signal_deliver")
int BPF_PROG(on_tlab_owner_killed, int signal) {
  enum { SIGKILL = 9 };
  struct tlab_event event = {.type = TLAB_GIVEN_UP};
  return signal == SIGKILL ? send_with_tlab(&event) : 0;
}

static __always_inline __u64 read_eden_top(const struct counted_jvm* counted) {
  __u64 top = 0;
  if (counted->eden_top_address) read_target(NULL, &top, sizeof top, counted->eden_top_address);
  return top;
}

static __always_inline int end_cycle(void) {
  const struct current current = find_current();
  struct counted_jvm* counted = find_counted(&current);
  if (!counted) return 0;
  struct tlab_event event = {.type = TLAB_CYCLE_ENDS, .cycle = counted->filling / 2, .object = counted->eden_floor};
  const __u64 top = read_eden_top(counted);
  event.size = top > event.object ? top - event.object : 0;
  counted->collection_epoch = current.jvm->epoch;
  if (!(counted->filling & 1) && !event.size) return 0;
  counted->full_collection = FULL_NONE;
  counted->filling = (event.cycle + 1) * 2;
  return send_tlab_event(&current, counted, &event);
}

SEC("uprobe")
int at_evacuation(struct pt_regs* regs) {
  return end_cycle();
}

// The argument says whether the TLABs are retired too. A heap dump, for one, leaves them be.
SEC("uprobe")
int at_heap_made_parsable(struct pt_regs* regs) {
  return (__u8)probe_argument(regs) ? end_cycle() : 0;
}

// CMS passes this outside its young collections too.
SEC("uprobe")
int at_eden_emptied(struct pt_regs* regs) {
  const struct current current = find_current();
  struct counted_jvm* counted = find_counted(&current);
  if (counted && counted->collection_epoch == current.jvm->epoch) counted->eden_floor = read_eden_top(counted);
  return 0;
}

// `word` has seven letters. JDK 8 writes the first in lower case, and later releases do not.
static __always_inline bool starts_with(const char* name, const char* word) {
  bool same = (name[0] | 0x20) == word[0];
  for (int i = 1; i < 7; ++i) same &= name[i] == word[i];
  return same;
}

// A full collection leaves the objects as they are while it marks them, which is time enough to read the last few.
SEC("uprobe")
int at_full_collection_phase(struct pt_regs* regs) {
  const struct current current = find_current();
  struct counted_jvm* counted = find_counted(&current);
  char name[8] = {};
  if (!counted || bpf_probe_read_user_str(name, sizeof name, (const char*)probe_argument(regs)) < 0) return 0;
  if (starts_with(name, "summary") || starts_with(name, "phase 2")) counted->full_collection = FULL_MOVING;
  if (counted->full_collection != FULL_NONE || !(starts_with(name, "marking") || starts_with(name, "phase 1")))
    return 0;
  counted->full_collection = FULL_MARKING;
  struct tlab_event event = {.type = TLAB_MARKING};
  return send_tlab_event(&current, counted, &event);
}
