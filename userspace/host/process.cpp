#include "userspace/host/process.hpp"

#include <poll.h>
#include <pwd.h>
#include <sys/syscall.h>

#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <ctime>

namespace jvmscope::host {
namespace {

Result<std::string> read_proc(Pid pid, std::string_view name) {
  auto text = read_file(fmt::format("/proc/{}/{}", number(pid), name));
  if (!text && (errno == ENOENT || errno == ESRCH)) {
    return fail("there is no process {}: `jvmscope ps` lists the JVMs that are running", number(pid));
  }
  return text;
}

}  // namespace

Result<ProcessStat> parse_stat(std::string_view text) {
  // The command may hold spaces and brackets of its own.
  const size_t open = text.find('(');
  const size_t close = text.rfind(')');
  if (open == std::string_view::npos || close == std::string_view::npos || close < open) return fail("malformed stat");

  ProcessStat stat;
  char state = 0;
  int64_t threads = 0;
  int64_t started = 0;
  int64_t resident_pages = 0;
  const int count = std::sscanf(std::string(text.substr(close + 1)).c_str(),
                                " %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNd64
                                " %*s %" SCNd64 " %" SCNd64 " %" SCNd64,
                                &state, &threads, &started, &stat.virtual_bytes, &resident_pages);
  if (count != 5) return fail("malformed stat");

  const Duration tick = Duration(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK);
  stat.command = text.substr(open + 1, close - open - 1);
  stat.zombie = state == 'Z' && threads <= 1;  // The state is that of the first thread, which may exit alone.
  stat.started = started * tick;
  stat.resident_bytes = resident_pages * sysconf(_SC_PAGESIZE);
  return stat;
}

// The process's own stat adds up all its threads, which for thousands of them costs more than the rest of a sample.
Result<ProcessStat> read_stat(Pid pid) {
  return parse_stat(TRY(read_proc(pid, fmt::format("task/{}/stat", number(pid)))));
}

Result<Duration> read_cpu_time(Pid pid) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(number(pid), &clock) != 0 || clock_gettime(clock, &time) != 0)
    return fail("process {} is gone", number(pid));
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

Result<Owner> read_owner(Pid pid) {
  const std::string status = TRY(read_proc(pid, "status"));
  const auto after = [&](std::string_view label) {
    return status.c_str() + std::min(status.find(label), status.size());
  };
  int32_t process = 0;
  Owner owner{};
  if (std::sscanf(after("\nTgid:"), " Tgid: %" SCNd32, &process) != 1 ||
      std::sscanf(after("\nUid:"), " Uid: %u %u", &owner.uid, &owner.effective_uid) != 2) {
    return fail("the status of process {} is malformed", number(pid));
  }
  owner.process = Pid{process};
  return owner;
}

std::vector<Pid> list_processes() {
  std::vector<Pid> pids;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const std::string name = entry.path().filename();
    int32_t pid = 0;
    if (std::from_chars(name.data(), name.data() + name.size(), pid).ec == std::errc()) pids.push_back(Pid{pid});
  }
  return pids;
}

std::string user_name(uid_t uid) {
  const passwd* user = getpwuid(uid);
  return user != nullptr ? user->pw_name : std::to_string(uid);
}

Result<Descriptor> open_pidfd(Pid pid) {
  Descriptor pidfd(static_cast<int>(syscall(SYS_pidfd_open, number(pid), 0)));
  if (!pidfd) return fail_errno("cannot follow process {}", number(pid));
  return pidfd;
}

bool has_exited(const Descriptor& pidfd) {
  pollfd wait{pidfd.get(), POLLIN, 0};
  return poll(&wait, 1, 0) == 1;
}

}  // namespace jvmscope::host
