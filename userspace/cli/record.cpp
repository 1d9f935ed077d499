// jvmscope record: keeps everything in one file, which every view replays.
#include <fmt/chrono.h>

#include <csignal>

#include "userspace/cli/counter_report.hpp"
#include "userspace/cli/flight_recorder.hpp"
#include "userspace/cli/jvm_news.hpp"
#include "userspace/cli/session.hpp"
#include "userspace/cli/values.hpp"
#include "userspace/render/text_printer.hpp"
#include "userspace/view/jvm_tables.hpp"

namespace jvmscope::cli {
namespace {

using namespace std::chrono_literals;

volatile std::sig_atomic_t save_requested = 0;

class Record final : public Command {
 public:
  Usage usage() override {
    Usage usage{"record", "Keep all of it in one .jvms file, which every view replays", "SOURCE", source_help, {}};
    session_.declare(usage.options);
    usage.options.push_back(
        option("-o,--output,--save", "FILE", "Default: jvmscope-DATE-TIME.jvms", session_.save, parse_text));
    usage.options.push_back(flag("--no-samples", "Leave out the samples of CPU time and allocation", no_samples_));
    usage.options.push_back(flag("--exact", "Also count every allocation, as `alloc` does, for `diff` to compare",
                                 session_.capture.sampling.census));
    usage.options.insert(
        usage.options.end(),
        {flag("--all", "Follow every JVM on the host, present and future", session_.every_jvm),
         option("--keep", "TIME", "Keep only the last this long, in memory. It is saved on SIGUSR1 and at the end",
                keep_, parse_positive_duration),
         option("--on-pause", "TIME", "Also save it around each pause this long, such as 200ms. Implies --keep 10m",
                slow_pause_, parse_limit),
         option("--max-saves", "N", "Delete the oldest of this run's saves beyond this many. Default: 20", max_saves_,
                parse_count)});
    declare_counters(usage, session_);
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    if (session_.save.empty())
      session_.save = fmt::format("jvmscope-{:%Y%m%d-%H%M%S}.jvms", fmt::localtime(time(nullptr)));
    if (!no_samples_) session_.capture.sample_lightly();
    session_.capture.placement = true;
    session_.capture.cards = !session_.every_jvm;  // Each JVM would take a thread of ours, and measure the memory anew.
    if (keep_ || slow_pause_) return run_flight_recorder(operands);
    if (max_saves_) return fail_usage("--max-saves belongs to --keep and --on-pause");

    Session session = TRY(Session::open(session_, {}, operands));
    TRY(session.run(std::bind_front(&Record::announce, this), [] { return Result<>(); }));
    notify(fmt::format("wrote {}, with {} pauses", session_.save, pauses_));
    return session.finish(done);
  }

 private:
  void announce(const records::Record& record) {
    if (record.has_pause()) ++pauses_;
    if (record.has_loss()) notify(render::format_line(view::loss_table(record.loss()), 0));
    news_.add(record);
  }

  Result<int> run_flight_recorder(const Operands& operands) {
    if (max_saves_ == 0) return fail_usage("--max-saves must be at least 1");
    if (keep_ && *keep_ < 1s) return fail_usage("--keep must be at least 1s");
    const OutputOptions output{std::exchange(session_.save, ""), "text"};
    // The first pause may be days away, which is too late to learn that it cannot be saved.
    if (std::error_code missing; std::filesystem::is_other(output.path, missing))
      return fail_usage("--keep writes several files, so -o cannot be a device or a pipe");
    TRY(host::OutputFile::create(output.path));
    FlightRecorder recorder(
        {output.path, keep_.value_or(10min), slow_pause_, max_saves_.value_or(20), session_.interval.value_or(1s)});
    std::signal(SIGUSR1, [](int) { save_requested = 1; });
    Session session = TRY(Session::open(session_, output, operands));

    Result<> kept;
    auto last_record = std::chrono::steady_clock::now();
    int64_t last_record_ns = 0;
    const auto take = [&](const records::Record& record) {
      announce(record);
      if (kept) kept = recorder.add(record);
      last_record = std::chrono::steady_clock::now();
      last_record_ns = record.time_ns();
    };
    const auto between_batches = [&]() -> Result<> {
      TRY(kept);
      // The records' clock is not the system's, which may have been set since.
      if (session.is_live() && last_record_ns != 0)
        TRY(recorder.advance(last_record_ns + Duration(std::chrono::steady_clock::now() - last_record).count()));
      if (save_requested == 0) return {};
      save_requested = 0;
      return recorder.save_now();
    };
    const Result<> captured = session.run(take, between_batches);
    TRY(recorder.finish());
    TRY(captured);
    return session.finish(done);
  }

  JvmNews news_{"recording"};
  int64_t pauses_ = 0;
  std::optional<Duration> keep_;
  std::optional<Duration> slow_pause_;
  std::optional<size_t> max_saves_;
  SessionOptions session_;
  bool no_samples_ = false;
};

}  // namespace

std::unique_ptr<Command> record_command() {
  return std::make_unique<Record>();
}

}  // namespace jvmscope::cli
