#include "tests/support/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <stdexcept>

namespace jvmscope::tests {
namespace {

constexpr int patience_ms = 120'000;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::system_category(), "pipe");
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }
  Descriptor reader;
  Descriptor writer;
};

}  // namespace

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Child::Child(const Arguments& command) {
  std::vector<char*> argv;
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);

  Pipe in;
  Pipe out;
  Pipe err;
  pid_ = Pid{fork()};
  if (number(pid_) < 0) throw std::system_error(errno, std::system_category(), "fork");
  if (number(pid_) == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // A test that crashes leaves nothing running.
    std::signal(SIGINT, SIG_DFL);      // A shell ignores it for what it runs in the background.
    dup2(in.reader.get(), STDIN_FILENO);
    dup2(out.writer.get(), STDOUT_FILENO);
    dup2(err.writer.get(), STDERR_FILENO);
    execvp(argv[0], argv.data());
    perror(argv[0]);
    _exit(127);
  }
  in_ = std::move(in.writer);
  out_.pipe = std::move(out.reader);
  err_.pipe = std::move(err.reader);
}

Child::~Child() {
  if (!running_) return;
  signal(SIGKILL);
  waitpid(number(pid_), nullptr, 0);
}

void Child::send(std::string_view line) const {
  if (!in_.write(std::string(line) + '\n')) throw std::runtime_error("the child takes no input");
}

void Child::signal(int signal_number) const {
  kill(number(pid_), signal_number);
}

std::string Child::read_line(Stream& stream) {
  const size_t start = stream.seen;
  await(stream, "\n");
  return stream.text.substr(start, stream.seen - start - 1);
}

std::string Child::ask(std::string_view line) {
  send(line);
  return read_line();
}

void Child::await(Stream& stream, std::string_view text) {
  size_t found = 0;
  while ((found = stream.text.find(text, stream.seen)) == std::string::npos) {
    if (!stream.pipe) {
      throw std::runtime_error(fmt::format("the child never wrote \"{}\"\n{}\n{}", text, out_.text, err_.text));
    }
    pump();
  }
  stream.seen = found + text.size();
}

void Child::pump() {
  const std::array streams{&out_, &err_};
  std::array waits{pollfd{out_.pipe.get(), POLLIN, 0}, pollfd{err_.pipe.get(), POLLIN, 0}};
  if (poll(waits.data(), waits.size(), patience_ms) == 0) throw std::runtime_error("the child is silent\n" + err_.text);
  for (size_t i = 0; i < streams.size(); ++i) {
    if (waits[i].revents == 0) continue;
    std::array<char, 65536> block;
    const ssize_t count = read(waits[i].fd, block.data(), block.size());
    if (count > 0) {
      streams[i]->text.append(block.data(), count);
    } else {
      streams[i]->pipe = {};
    }
  }
}

Outcome Child::finish() {
  in_ = {};
  while (out_.pipe || err_.pipe) pump();
  int status = 0;
  waitpid(number(pid_), &status, 0);
  running_ = false;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out_.text, err_.text};
}

Outcome Child::interrupt() {
  signal(SIGINT);
  return finish();
}

Outcome run(const Arguments& command) {
  return Child(command).finish();
}

Arguments jvmscope(const Arguments& arguments) {
  return Arguments{JVMSCOPE_PROGRAM} + arguments;
}

}  // namespace jvmscope::tests
