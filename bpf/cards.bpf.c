// The two ends of the function in which a GC thread scans its share of the card table.
#include "bpf/abi/cards.h"

#include "bpf/counters.h"
#include "bpf/spans.h"

static __always_inline int send_card_scan(bool ends) {
  const struct current current = find_current();
  if (!current.jvm || !in_safepoint(current.jvm)) return 0;
  const volatile struct thread_slot* slot = current.task.slot;
  struct card_scan_event event = {.origin = origin_of(EVENT_CARD_SCAN, current.task, current.jvm), .ends = ends};
  // The thread can be preempted between these reads, but hardly twice.
  for (int attempt = 0; attempt < 2; ++attempt) {
    const __u32 sequence = slot->sequence;
    event.time_ns = bpf_ktime_get_ns();
    event.ran_ns = slot->state_ns[STATE_RUNNING] + event.time_ns - slot->since_ns;
    if (sequence == slot->sequence) break;
  }
  mark_counters(current.task);
  send_detail(current.jvm, &event, sizeof event);
  return 0;
}

SEC("uprobe")
int at_card_scan_begin(struct pt_regs* regs) {
  return send_card_scan(false);
}

SEC("uprobe")
int at_card_scan_end(struct pt_regs* regs) {
  return send_card_scan(true);
}
