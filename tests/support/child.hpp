// A program that a test starts and talks to. Anything unexpected throws, which fails the test.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "userspace/base/descriptor.hpp"
#include "userspace/base/ids.hpp"

namespace jvmscope::tests {

using Arguments = std::vector<std::string>;

Arguments operator+(Arguments first, const Arguments& second);

struct Outcome {
  int status;  // As a shell reports it.
  std::string out;
  std::string err;
};

class Child {
 public:
  explicit Child(const Arguments& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  Pid pid() const { return pid_; }
  std::string pid_text() const { return std::to_string(number(pid_)); }

  void send(std::string_view line) const;
  void signal(int signal_number) const;

  /// The next line of its output, or of its diagnostics.
  std::string read_line() { return read_line(out_); }
  std::string read_err_line() { return read_line(err_); }

  /// Sends a line and returns the line that answers it.
  std::string ask(std::string_view line);

  /// Waits until its output, or its diagnostics, hold `text` past what was waited for or read before.
  void await_out(std::string_view text) { await(out_, text); }
  void await_err(std::string_view text) { await(err_, text); }

  /// Ends its input and waits for it to exit. The outcome has all that it ever wrote.
  Outcome finish();

  /// Presses Ctrl-C and finishes.
  Outcome interrupt();

 private:
  struct Stream {
    Descriptor pipe;
    std::string text;
    size_t seen = 0;
  };

  std::string read_line(Stream& stream);
  void await(Stream& stream, std::string_view text);
  void pump();

  Pid pid_{};
  bool running_ = true;
  Descriptor in_;
  Stream out_;
  Stream err_;
};

Outcome run(const Arguments& command);

/// The command line of the jvmscope under test.
Arguments jvmscope(const Arguments& arguments);

}  // namespace jvmscope::tests
