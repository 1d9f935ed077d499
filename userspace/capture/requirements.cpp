#include "userspace/capture/requirements.hpp"

#include <fmt/format.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <sstream>
#include <vector>

#include "userspace/base/descriptor.hpp"

namespace jvmscope::capture {
namespace {

struct Capability {
  int number;
  std::string_view name;
  std::string_view purpose;
  bool required;
  bool within_sys_admin;  // It was split off that one, which still grants it.
};

constexpr std::array capabilities{
    Capability{CAP_BPF, "CAP_BPF", "loading the kernel programs", true, true},
    Capability{CAP_PERFMON, "CAP_PERFMON", "attaching them", true, true},
    Capability{CAP_SYS_PTRACE, "CAP_SYS_PTRACE", "reading a JVM's memory", true, false},
    Capability{CAP_DAC_READ_SEARCH, "CAP_DAC_READ_SEARCH", "the files and native stacks of another user's JVM", false,
               false},
    Capability{CAP_CHECKPOINT_RESTORE, "CAP_CHECKPOINT_RESTORE", "libraries that were deleted or replaced", false,
               true},
    Capability{CAP_SYSLOG, "CAP_SYSLOG", "the names of kernel frames", false, false},
};

bool has_capability(int capability) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) != 0;
}

/// "CAP_BPF (for loading the kernel programs), ...", or nothing.
std::string missing_capabilities(bool required) {
  std::vector<std::string> missing;
  for (const Capability& one : capabilities) {
    const bool held = has_capability(one.number) || (one.within_sys_admin && has_capability(CAP_SYS_ADMIN));
    if (one.required == required && !held) missing.push_back(fmt::format("{} (for {})", one.name, one.purpose));
  }
  return fmt::to_string(fmt::join(missing, ", "));
}

}  // namespace

Result<> check_privileges() {
  const std::string missing = missing_capabilities(true);
  if (missing.empty()) return {};
  if (geteuid() != 0)
    return fail("watching a live process takes privileges: run jvmscope with sudo, or grant {}", missing);
  return fail("this root lacks {}: in a container, start it with --privileged --pid=host", missing);
}

Result<> check_further_privileges() {
  const std::string missing = missing_capabilities(false);
  return missing.empty() ? Result<>() : fail("run jvmscope with sudo, or grant {}", missing);
}

std::string_view advice_on_refusal() {
  const bool refused = (errno == EACCES || errno == EPERM) && !has_capability(CAP_SYS_ADMIN);
  return refused ? " (on this kernel that takes CAP_SYS_ADMIN)" : "";
}

Result<> check_clock() {
  std::istringstream offsets(read_file("/proc/self/timens_offsets").value_or(""));
  std::string clock;
  int64_t seconds = 0;
  int64_t nanoseconds = 0;
  offsets >> clock >> seconds >> nanoseconds;
  if (seconds == 0 && nanoseconds == 0) return {};
  return fail(
      "this time namespace shifts the monotonic clock, which the kernel programs do not see: run jvmscope outside it");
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
