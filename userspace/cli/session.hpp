// What every view of a SOURCE has in common: its options, opening it, Ctrl-C, --save, and a launched command's status.
#pragma once

#include "userspace/analysis/time_window.hpp"
#include "userspace/capture/options.hpp"
#include "userspace/cli/file_source.hpp"
#include "userspace/cli/output.hpp"
#include "userspace/cli/source_choice.hpp"
#include "userspace/host/launch.hpp"
#include "userspace/records/recording_writer.hpp"

namespace jvmscope::cli {

inline constexpr const char* source_help =
    "Pids, part of a main class or jar name, files, or -- COMMAND... to launch the JVM. Default: the only JVM";

struct SessionOptions {
  std::optional<Duration> duration;
  std::optional<Duration> interval;
  std::optional<analysis::Moment> from;
  std::optional<analysis::Moment> to;
  std::string save;

  // For the command to set.
  capture::Options capture;
  bool every_jvm = false;  // Of the host, present and future, in place of a SOURCE.
  Picker picker;
  GcLogs gc_logs = GcLogs::refuse;
  std::optional<import::Fillers> heap_dumps;  // Without this, they are refused.

  /// Takes one look at a running JVM, in place of capturing it.
  std::function<Result<std::unique_ptr<records::Source>>(Pid)> snapshot;

  /// Declares -d, -i, --from and --to.
  void declare(std::vector<Option>& options);
  void declare_save(std::vector<Option>& options);
};

class Session {
 public:
  static Result<Session> open(const SessionOptions& options, const OutputOptions& output, const Operands& operands);

  /// Follows these processes, JVMs or not, or with none, all that there are.
  static Result<Session> open_processes(const SessionOptions& options, const std::vector<Pid>& pids);

  Session(Session&&) = default;

  /// Even after an error, a launched command is not left behind.
  ~Session();

  bool is_live() const { return live_; }

  /// Reads the source to its end, or to Ctrl-C, which for a file is an error. `after_batch` runs whenever there is
  /// nothing more for the moment.
  Result<> run(const records::Sink& sink, const std::function<Result<>()>& after_batch);

  /// Whether Ctrl-C has been pressed, so that a pipe may not have been read to its end.
  static bool was_interrupted();

  /// Ends `run` as Ctrl-C would.
  void stop() { stopping_ = true; }

  /// Detaches. The result is `status`, unless a command was launched: that is waited for, and its failure passed on.
  int finish(int status);

 private:
  explicit Session(const SessionOptions& options) : window_(options.from, options.to) {}

  Result<> start_recording(const std::string& path);

  std::unique_ptr<host::Launch> launch_;
  std::unique_ptr<records::Source> source_;
  analysis::TimeWindow window_;
  bool live_ = false;
  bool has_an_end_ = false;  // Ctrl-C is how one ends a pipe, or a log that is followed.
  bool stopping_ = false;
  bool saw_jvm_ = false;

  std::string recording_name_;
  std::unique_ptr<host::OutputFile> recording_file_;
  std::optional<records::RecordingWriter> recording_;
};

}  // namespace jvmscope::cli
