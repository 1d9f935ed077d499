#include "userspace/host/jvm_lookout.hpp"

#include <sys/stat.h>

#include "userspace/host/jvms.hpp"
#include "userspace/host/process.hpp"

namespace jvmscope::host {
namespace {

constexpr int64_t sweeps_per_round = 10;

// The kernel gives the folder a link for each thread, and two more.
uint64_t count_threads(Pid pid) {
  struct stat status{};
  return stat(fmt::format("/proc/{}/task", number(pid)).c_str(), &status) == 0 ? status.st_nlink - 2 : 0;
}

}  // namespace

std::vector<Pid> JvmLookout::sweep() {
  std::vector<Pid> found;
  std::map<Pid, Seen> living;
  for (const Pid pid : list_processes()) {
    auto known = seen_.extract(pid);
    Seen& seen =
        (known ? living.insert(living.end(), std::move(known)) : living.emplace(pid, Seen{sweeps_}).first)->second;
    const bool is_due =
        sweeps_ - seen.first_sweep < sweeps_per_round || (sweeps_ + number(pid)) % sweeps_per_round == 0;
    if (seen.is_jvm || !is_due) continue;
    const uint64_t threads = count_threads(pid);
    seen.is_jvm = std::exchange(seen.threads, threads) != threads && threads > 1 && check_is_jvm(pid);
    if (seen.is_jvm) found.push_back(pid);
  }
  seen_ = std::move(living);
  ++sweeps_;
  return found;
}

}  // namespace jvmscope::host
