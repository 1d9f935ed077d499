// What /proc says of a process and of the host.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "userspace/base/descriptor.hpp"
#include "userspace/base/ids.hpp"

namespace jvmscope::host {

struct ProcessStat {
  std::string command;  // The kernel's 15 bytes.
  bool zombie = false;
  Duration started{};  // After the boot.
  int64_t virtual_bytes = 0;
  int64_t resident_bytes = 0;
};

struct Owner {
  Pid process;  // Differs from the one asked about if that was the id of a thread.
  uid_t uid;
  uid_t effective_uid;
};

/// Parses the text of /proc/PID/stat.
Result<ProcessStat> parse_stat(std::string_view text);

Result<ProcessStat> read_stat(Pid pid);
Result<Duration> read_cpu_time(Pid pid);
Result<Owner> read_owner(Pid pid);

std::vector<Pid> list_processes();

/// The number as text, for a user without a name.
std::string user_name(uid_t uid);

/// A descriptor that stays with this very process, and becomes readable when it exits.
Result<Descriptor> open_pidfd(Pid pid);
bool has_exited(const Descriptor& pidfd);

}  // namespace jvmscope::host
