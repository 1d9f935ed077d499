#include "userspace/cli/session.hpp"

#include <algorithm>
#include <csignal>

#include "userspace/capture/capture.hpp"
#include "userspace/capture/host_capture.hpp"
#include "userspace/capture/launch_capture.hpp"
#include "userspace/cli/values.hpp"

namespace jvmscope::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

volatile std::sig_atomic_t interrupted = 0;

// The first signal asks for the summary. A second one ends the program, which is safe at any moment.
void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = 1; };
  action.sa_flags = SA_RESETHAND;
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(signal_number, nullptr, &inherited);
    if (signal_number != SIGHUP || inherited.sa_handler != SIG_IGN)
      sigaction(signal_number, &action, nullptr);  // nohup
  }
}

Result<std::unique_ptr<capture::Capture>> start_capture(const SessionOptions& options) {
  if (options.from || options.to) return fail_usage("--from and --to are for files: on a running JVM, use -d");
  if (options.gc_logs == GcLogs::follow) return fail_usage("--follow is for GC logs: a running JVM is followed anyway");
  capture::Options chosen = options.capture;
  chosen.duration = options.duration;
  if (options.interval) chosen.interval = *options.interval;
  return capture::Capture::start(chosen);
}

/// Neither needs to exist. What is wrong with a path is said when it is opened.
bool are_one_file(const std::string& first, const std::string& second) {
  std::error_code ignored;
  const auto resolved = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  return !first.empty() && !resolved(first).empty() && resolved(first) == resolved(second);
}

}  // namespace

void SessionOptions::declare(std::vector<Option>& options) {
  options.push_back(option("-d,--duration", "TIME",
                           "Stop after this long, such as 30s. Default: at Ctrl-C or the JVM's exit", duration,
                           parse_positive_duration));
  options.push_back(option("-i,--interval", "TIME", "How often threads and the heap are sampled. Default: 1s", interval,
                           parse_interval));
  options.push_back(option("--from", "TIME", "Start this far into a file (90s), or at this time of day (12:01:07)",
                           from, parse_moment));
  options.push_back(option("--to", "TIME", "Stop there, likewise", to, parse_moment));
}

void SessionOptions::declare_save(std::vector<Option>& options) {
  options.push_back(option("--save", "FILE", "Also keep a recording, which every view can replay", save, parse_text));
}

Result<Session> Session::open(const SessionOptions& options, const OutputOptions& output, const Operands& operands) {
  if (are_one_file(options.save, output.path)) return fail_usage("-o and --save name the same file");
  for (const std::string& path : {options.save, output.path}) {
    TRY(check_not_an_input(path, operands.words));
    TRY(check_not_an_input(path, operands.launch));
  }

  Session session(options);
  if (options.snapshot) {
    const SourceChoice choice = operands.launch.empty() ? TRY(choose_source(operands.words)) : SourceChoice();
    if (choice.pids.size() != 1) return fail_usage("this takes one look at one JVM that is already running");
    if (options.duration || options.interval || options.from || options.to)
      return fail_usage("this takes one look and returns, so -d, -i, --from and --to do not apply");
    session.source_ = TRY(options.snapshot(choice.pids.front()));
  } else if (options.every_jvm) {
    if (!operands.words.empty() || !operands.launch.empty())
      return fail_usage("give either a SOURCE or --all, not both");
    session.source_ = std::make_unique<capture::HostCapture>(TRY(start_capture(options)));
    session.live_ = true;
  } else if (!operands.launch.empty()) {
    if (!operands.words.empty()) return fail_usage("give either a SOURCE or -- COMMAND, not both");
    // What the program prints must not get mixed into JSON or CSV.
    const bool shares_stdout = !output.path.empty() || output.chosen_format() == "text";
    session.launch_ = std::make_unique<host::Launch>(TRY(host::Launch::prepare(
        operands.launch, shares_stdout ? host::Launch::Output::to_stdout : host::Launch::Output::to_stderr)));
    session.source_ = TRY(capture::LaunchCapture::start(TRY(start_capture(options)), *session.launch_));
    session.live_ = true;
  } else {
    const SourceChoice choice = TRY(choose_source(operands.words, options.picker));
    if (!choice.pids.empty()) return open_processes(options, choice.pids);
    if (options.duration) return fail_usage("-d is for a running JVM: on a file, use --from and --to");
    session.source_ = TRY(open_files(choice.files, options.gc_logs, options.heap_dumps));
    session.has_an_end_ = options.gc_logs != GcLogs::follow && std::ranges::all_of(choice.files, is_on_disk);
  }
  TRY(session.start_recording(options.save));
  return session;
}

Result<Session> Session::open_processes(const SessionOptions& options, const std::vector<Pid>& pids) {
  auto capture = TRY(start_capture(options));
  for (const Pid pid : pids) TRY(capture->follow(pid));
  if (pids.empty()) TRY(capture->follow_everything());
  Session session(options);
  session.source_ = std::move(capture);
  session.live_ = true;
  TRY(session.start_recording(options.save));
  return session;
}

Result<> Session::start_recording(const std::string& path) {
  if (path.empty()) return {};
  recording_name_ = path;
  recording_file_ = TRY(host::OutputFile::create(path));
  auto writer = records::RecordingWriter::start(recording_file_->file());
  if (!writer) return fail("{}: {}", path, writer.error().message);
  recording_.emplace(*std::move(writer));
  return recording_file_->publish();
}

Result<> Session::run(const records::Sink& sink, const std::function<Result<>()>& after_batch) {
  catch_interrupts();
  Result<> filtered;
  Result<> saved;
  const records::Sink deliver = [&](const records::Record& record) {
    if (recording_ && saved) saved = recording_->append(record);
    saw_jvm_ |= record.description().has_jvm();
    sink(record);
  };
  const records::Sink filter = [&](const records::Record& record) {
    if (filtered) filtered = window_.add(record, deliver);
  };

  // Whatever goes wrong, a live source is stopped in good order, and the recording keeps all that was captured.
  Result<> shown;
  Result<bool> more = true;
  for (auto frame_opened = Clock::now(); more.value_or(false);) {
    // The figures of a part of a file would pass for those of all of it, and so would its gates.
    if (interrupted != 0 && has_an_end_) return fail("interrupted before the end of the file");
    const bool stops = stopping_ || interrupted != 0 || !filtered || !saved || !shown;
    if (stops) source_->stop();
    more = source_->read(filter);
    if (stops && more) more = false;
    if (recording_ && saved && (!more.value_or(false) || Clock::now() - frame_opened >= 900ms)) {
      saved = recording_->close_frame();
      frame_opened = Clock::now();
    }
    if (shown) shown = after_batch();
  }
  TRY(std::move(more));
  TRY(std::move(filtered));
  if (window_.is_empty()) return fail("no record lies between --from and --to");
  if (!saved) return fail("{}: {}", recording_name_, saved.error().message);
  return shown;
}

bool Session::was_interrupted() {
  return interrupted != 0;
}

int Session::finish(int status) {
  source_.reset();
  if (!launch_) return status;
  if (!saw_jvm_) status = report({"the command started no JVM"});
  const int launched_status = std::exchange(launch_, nullptr)->wait();
  return launched_status != 0 ? launched_status : status;
}

Session::~Session() {
  source_.reset();
  if (launch_) launch_->wait();
}

}  // namespace jvmscope::cli
