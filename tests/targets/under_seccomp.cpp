// under_seccomp COMMAND...: runs it under a filter that is older than the system calls which the kernel makes on behalf
// of probes, and kills it if it makes one. That is how return probes brought containers down on Linux 6.11 to 6.13.
#include <seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <initializer_list>

int main(int count, char** arguments) {
  constexpr int uretprobe = 335;
  constexpr int uprobe = 336;
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  for (const int call : {uretprobe, uprobe, SYS_ptrace, SYS_bpf, SYS_perf_event_open, SYS_process_vm_readv}) {
    if (seccomp_rule_add_exact(filter, SCMP_ACT_KILL_PROCESS, call, 0) != 0) return 1;
  }
  if (count > 1 && seccomp_load(filter) == 0) execvp(arguments[1], arguments + 1);
  return 1;
}
