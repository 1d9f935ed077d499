#include "tests/support/pid_namespace.hpp"

#include <csignal>

namespace jvmscope::tests {

PidNamespace::PidNamespace()
    : holder_({"unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-c", "echo ready; read -r _"}) {
  holder_.await_out("ready\n");
}

Arguments PidNamespace::inside(const Arguments& command) const {
  return Arguments{"nsenter", "--target", std::to_string(number(outer_pid(holder_))), "--pid", "--mount"} + command;
}

Pid PidNamespace::outer_pid(const Child& child) {
  return Pid{std::stoi(read_file(fmt::format("/proc/{0}/task/{0}/children", child.pid_text())).value())};
}

std::string PidNamespace::inner_pid(const Child& child) {
  const std::string status = read_file(fmt::format("/proc/{}/status", number(outer_pid(child)))).value();
  const size_t end = status.find('\n', status.find("NSpid:"));
  const size_t start = status.rfind('\t', end) + 1;
  return status.substr(start, end - start);
}

void PidNamespace::signal(const Child& child, int signal_number) {
  kill(number(outer_pid(child)), signal_number);
}

}  // namespace jvmscope::tests
