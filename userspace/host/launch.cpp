#include "userspace/host/launch.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <sstream>

#include "userspace/host/invoker.hpp"

namespace jvmscope::host {
namespace {

namespace fs = std::filesystem;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path find_on_path(const std::string& program) {
  if (program.find('/') != std::string::npos) return program;
  std::istringstream path(environment("PATH"));
  for (std::string directory; std::getline(path, directory, ':');) {
    const fs::path candidate = fs::path(directory) / program;
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return {};
}

std::optional<fs::path> libjvm_beside(const fs::path& launcher) {
  std::error_code missing;
  const fs::path home = canonical(launcher, missing).parent_path().parent_path();
  for (const char* place : {"lib/server", "jre/lib/amd64/server", "lib/amd64/server"}) {
    fs::path libjvm = home / place / "libjvm.so";
    if (!home.empty() && is_regular_file(libjvm, missing)) return libjvm;
  }
  return std::nullopt;
}

std::optional<fs::path> predict_libjvm(const std::string& program) {
  for (const fs::path& launcher :
       {find_on_path(program), fs::path(environment("JAVA_HOME")) / "bin/java", find_on_path("java")}) {
    if (auto libjvm = libjvm_beside(launcher)) return libjvm;
  }
  return std::nullopt;
}

bool become(const Invoker& invoker) {
  const passwd* user = getpwuid(invoker.uid);
  if (user != nullptr) {
    setenv("HOME", user->pw_dir, 1);
    setenv("USER", user->pw_name, 1);
    setenv("LOGNAME", user->pw_name, 1);
  }
  const int groups = user != nullptr ? initgroups(user->pw_name, invoker.gid) : setgroups(0, nullptr);
  return groups == 0 && setgid(invoker.gid) == 0 && setuid(invoker.uid) == 0;
}

// The gate is closed by a successful exec, and carries errno back otherwise.
[[noreturn]] void run_child(const std::vector<std::string>& command, Launch::Output output, const Descriptor& gate) {
  for (const int signal_number : {SIGINT, SIGTERM, SIGPIPE}) std::signal(signal_number, SIG_DFL);
  char go = 0;
  if (gate.read({&go, 1}) != 1) _exit(127);

  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  if (output == Launch::Output::to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
  prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);  // They were given to jvmscope, and not to the command.
  if (const auto invoker = sudo_invoker(); !invoker || become(*invoker)) execvp(argv[0], argv.data());

  const int code = errno;
  gate.write({reinterpret_cast<const char*>(&code), sizeof code});
  _exit(127);
}

}  // namespace

Result<Launch> Launch::prepare(const std::vector<std::string>& command, Output output) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return fail_errno("cannot make a socket");
  Launch launch;
  launch.gate_ = Descriptor(ends[0]);
  const Descriptor child_gate(ends[1]);
  launch.program_ = command.front();
  launch.likely_libjvm_ = predict_libjvm(launch.program_);

  launch.pid_ = Pid{fork()};
  if (number(launch.pid_) < 0) return fail_errno("cannot start {}", launch.program_);
  if (number(launch.pid_) == 0) {
    launch.gate_ = {};
    run_child(command, output, child_gate);
  }
  return launch;
}

Result<> Launch::release() {
  TRY(gate_.write("1"));
  int code = 0;
  if (TRY(gate_.read({reinterpret_cast<char*>(&code), sizeof code})) == 0) return {};
  return fail("cannot run {}: {}", program_, std::strerror(code));
}

int Launch::wait() {
  gate_ = {};
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(number(pid_), &status, 0));
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace jvmscope::host
