#include "userspace/host/jvm_process.hpp"

#include <fcntl.h>

#include <algorithm>

namespace jvmscope::host {
namespace {

// The kernel lists the oldest first, and those are the JVM's own, which last as long as it does.
constexpr size_t max_witnesses = 32;

// Only the id of a process's first thread outlives an exec, whichever thread makes the call, and the others are gone
// before the new program is loaded. A folder in /proc stays with its thread, whoever gets that id next.
std::vector<Descriptor> open_other_threads(Pid pid) {
  std::vector<Descriptor> threads;
  std::error_code gone;
  for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", number(pid)), gone), end;
       task != end && threads.size() < max_witnesses; task.increment(gone)) {
    if (task->path().filename() == std::to_string(number(pid))) continue;
    if (auto folder = Descriptor::open(*task, O_PATH | O_DIRECTORY)) threads.push_back(*std::move(folder));
  }
  return threads;
}

bool is_alive(const Descriptor& thread) {
  return faccessat(thread.get(), "stat", F_OK, 0) == 0;
}

}  // namespace

Result<JvmProcess> JvmProcess::open(Pid pid) {
  std::vector<Descriptor> witnesses = open_other_threads(pid);
  const auto mapping = symbolizer::find_libjvm(TRY(symbolizer::read_mappings(pid)));
  if (!mapping) return fail("process {} is not a JVM", number(pid));
  if (witnesses.empty()) return fail("the JVM in process {} has not started yet", number(pid));
  return JvmProcess(pid, std::move(witnesses), TRY(symbolizer::Libjvm::open(pid, *mapping)));
}

Result<> JvmProcess::check_is_same() const {
  if (std::ranges::any_of(witnesses_, is_alive)) return {};
  return fail("process {} has exited, or runs another program", number(pid_));
}

}  // namespace jvmscope::host
