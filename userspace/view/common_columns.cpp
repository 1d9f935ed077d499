#include "userspace/view/common_columns.hpp"

namespace jvmscope::view {
namespace {

constexpr Column state_column(std::string_view key, std::string_view heading, std::string_view help,
                              Column::Tone tone) {
  return {key, heading, help, 4, Column::Place::right, tone};
}

using enum Column::Tone;

}  // namespace

constinit const std::array<Column, records::Microstate_ARRAYSIZE> state_columns{
    state_column("states_ns.user", "USR", "on a CPU, in user mode", busy),
    state_column("states_ns.system", "SYS", "on a CPU, in the kernel", busy),
    state_column("states_ns.runqueue", "LAT", "runnable, and waiting for a CPU", trouble),
    state_column("states_ns.throttled", "THR", "held back by its cgroup's CPU quota", trouble),
    state_column("states_ns.safepoint", "STW", "ready to work, but stopped by the JVM", trouble),
    state_column("states_ns.lock", "LCK", "blocked on synchronized or a java.util.concurrent lock", trouble),
    state_column("states_ns.wait", "WAI", "in Object.wait, on a condition, or parked idle", plain),
    state_column("states_ns.sleep", "SLP", "in Thread.sleep or a blocking call (socket, epoll)", plain),
    state_column("states_ns.io", "IO", "in uninterruptible I/O", trouble),
    state_column("states_ns.fault", "DFL", "blocked in a page fault", trouble),
};

std::string_view state_name(records::Microstate state) {
  const std::string_view key = state_columns.at(state).key;
  return key.substr(key.find('.') + 1);
}

std::string kind_name(records::ThreadKind kind) {
  constexpr std::array names{"native", "java", "gc", "compiler", "vm"};
  return names[records::ThreadKind_IsValid(kind) ? kind : records::NATIVE];
}

Cell time_cell(int64_t time_ns, const records::Process& process) {
  if (process.clock() == records::Process::NONE) return {};
  return Instant{time_ns,
                 process.clock() == records::Process::UNIX ? std::optional(process.utc_offset_s()) : std::nullopt};
}

}  // namespace jvmscope::view
