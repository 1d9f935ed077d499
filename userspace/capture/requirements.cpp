#include "userspace/capture/requirements.hpp"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

namespace jvmscope::capture {
namespace {

bool has_capability(int capability) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) != 0;
}

}  // namespace

Result<> check_privileges() {
  const bool loads_programs = has_capability(CAP_SYS_ADMIN) || (has_capability(CAP_BPF) && has_capability(CAP_PERFMON));
  if (loads_programs && has_capability(CAP_SYS_PTRACE)) return {};
  if (geteuid() != 0) return fail("watching a live process needs root: run jvmscope with sudo");
  return fail("this root lacks CAP_SYS_ADMIN or CAP_SYS_PTRACE: in a container, start it with --privileged --pid=host");
}

Result<> check_btf() {
  if (access("/sys/kernel/btf/vmlinux", R_OK) == 0) return {};
  return fail(
      "the kernel offers no BTF at /sys/kernel/btf/vmlinux: boot one with CONFIG_DEBUG_INFO_BTF, or mount /sys");
}

Result<> check_uprobes() {
  if (access("/sys/bus/event_source/devices/uprobe/type", R_OK) == 0) return {};
  return fail("the kernel has no uprobes, which pauses are timed with: boot one with CONFIG_UPROBE_EVENTS");
}

}  // namespace jvmscope::capture
