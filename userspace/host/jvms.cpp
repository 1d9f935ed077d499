#include "userspace/host/jvms.hpp"

#include <algorithm>
#include <sstream>

#include "symbolizer/hotspot.hpp"
#include "userspace/base/text.hpp"
#include "userspace/host/jvm_process.hpp"
#include "userspace/host/process.hpp"

namespace jvmscope::host {
namespace {

namespace fs = std::filesystem;

Result<std::optional<symbolizer::Mapping>> libjvm_of(Pid pid) {
  return symbolizer::find_libjvm(TRY(symbolizer::read_mappings(pid)));
}

bool shares_namespace(Pid pid, std::string_view kind) {
  std::error_code unreadable;
  const fs::path theirs = fs::read_symlink(fmt::format("/proc/{}/ns/{}", number(pid), kind), unreadable);
  return unreadable || theirs == fs::read_symlink(fmt::format("/proc/self/ns/{}", kind), unreadable);
}

Result<> read_from_jvm(JvmSummary& summary) {
  const JvmProcess process = TRY(JvmProcess::open(summary.pid));
  const auto jvm = TRY(process.vouch_for(symbolizer::Hotspot::attach(process.memory(), process.libjvm())));
  summary.main = jvm.main();
  summary.version = jvm.version();
  summary.collector = name_of(jvm.collector());
  return {};
}

Result<JvmSummary> summarise(Pid pid) {
  const ProcessStat stat = TRY(read_stat(pid));
  timespec since_boot{};
  clock_gettime(CLOCK_BOOTTIME, &since_boot);

  JvmSummary summary;
  summary.pid = pid;
  summary.user = user_name(TRY(read_owner(pid)).effective_uid);
  summary.resident_bytes = stat.resident_bytes;
  summary.uptime = std::chrono::seconds(since_boot.tv_sec) + Duration(since_boot.tv_nsec) - stat.started;
  summary.in_container = !shares_namespace(pid, "pid");
  // One that is starting, or is not HotSpot, is listed all the same.
  if (read_from_jvm(summary) && summary.main.empty()) summary.main = valid_utf8(stat.command);
  return summary;
}

}  // namespace

JvmList list_jvms() {
  JvmList list;
  for (const Pid pid : list_processes()) {
    const auto mapping = libjvm_of(pid);
    if (!mapping && errno == EACCES) ++list.hidden_processes;
    if (!mapping || !*mapping) continue;
    if (auto summary = summarise(pid)) list.jvms.push_back(*std::move(summary));
  }
  return list;
}

Result<> check_is_jvm(Pid pid) {
  const Owner owner = TRY(read_owner(pid));
  if (owner.process != pid) {
    return fail("{} is a thread of process {}: give the id of the process", number(pid), number(owner.process));
  }
  const ProcessStat stat = TRY(read_stat(pid));
  if (stat.zombie) return fail("process {} has exited: `jvmscope ps` lists the JVMs that are running", number(pid));
  const auto mapping = libjvm_of(pid);
  if (!mapping) return fail("{}: run jvmscope with sudo", mapping.error().message);
  if (*mapping) return {};
  return fail("process {} ({}) is not a JVM: `jvmscope ps` lists those, and `jvmscope prstat` shows any process",
              number(pid), valid_utf8(stat.command));
}

std::vector<Pid> find_jvms_under(Pid ancestor) {
  if (libjvm_of(ancestor).value_or(std::nullopt)) return {ancestor};
  std::vector<Pid> jvms;
  std::error_code gone;
  for (fs::directory_iterator task(fmt::format("/proc/{}/task", number(ancestor)), gone), end; task != end;
       task.increment(gone)) {
    std::istringstream children(read_file(task->path() / "children").value_or(""));
    for (int32_t child = 0; children >> child;) {
      std::ranges::copy(find_jvms_under(Pid{child}), std::back_inserter(jvms));
    }
  }
  return jvms;
}

}  // namespace jvmscope::host
