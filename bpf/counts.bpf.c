// The counts of system calls and signals that prstat shows. Loaded only on request: a program on sys_enter runs for
// every system call of the host.
#include "bpf/shared.h"

SEC("tp_btf/sys_enter")
int BPF_PROG(on_system_call) {
  const struct followed found = find_followed(bpf_get_current_task_btf());
  if (found.slot) ++found.slot->system_calls;
  return 0;
}

SEC("tp_btf/signal_deliver")
int BPF_PROG(on_signal) {
  const struct followed found = find_followed(bpf_get_current_task_btf());
  if (found.slot) ++found.slot->signals;
  return 0;
}
