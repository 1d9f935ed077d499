// jvmscope record: keeps everything in one file, which every view replays.
#include <fmt/chrono.h>

#include <set>

#include "userspace/cli/session.hpp"
#include "userspace/cli/values.hpp"
#include "userspace/render/text_printer.hpp"
#include "userspace/view/jvm_tables.hpp"

namespace jvmscope::cli {
namespace {

class Record final : public Command {
 public:
  Usage usage() override {
    Usage usage{"record", "Keep all of it in one .jvms file, which every view replays", "SOURCE", source_help, {}};
    session_.declare(usage.options);
    usage.options.push_back(
        option("-o,--output,--save", "FILE", "Default: jvmscope-DATE-TIME.jvms", session_.save, parse_text));
    usage.options.push_back(flag("--no-samples", "Leave out the samples of CPU time and allocation", no_samples_));
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    if (session_.save.empty())
      session_.save = fmt::format("jvmscope-{:%Y%m%d-%H%M%S}.jvms", fmt::localtime(time(nullptr)));
    if (!no_samples_) {
      session_.capture.sample_stragglers();
      // Off the beat of whatever the application does every 10 ms or every second.
      session_.capture.sampling.cpu_interval = Duration(std::chrono::seconds(1)) / 51;
      session_.capture.sampling.allocation_stride = capture::SamplingOptions::usual_allocation_stride;
    }
    Session session = TRY(Session::open(session_, {}, operands));
    std::set<records::ProcessKey> jvms;
    int64_t pauses = 0;

    const auto take = [&](const records::Record& record) {
      if (record.has_pause()) ++pauses;
      if (record.has_loss()) notify(render::format_line(view::loss_table(record.loss()), 0));
      const records::Process& process = record.description();
      if (!process.has_jvm() || !jvms.emplace(record.process()).second) return;
      notify("recording " + render::format_line(view::jvm_heading(record.process().pid(), process.jvm()), 0));
      if (!process.jvm().limitation().empty()) notify(process.jvm().limitation());
    };
    TRY(session.run(take, [] { return Result<>(); }));

    notify(fmt::format("wrote {}, with {} pauses", session_.save, pauses));
    return session.finish(done);
  }

 private:
  SessionOptions session_;
  bool no_samples_ = false;
};

}  // namespace

std::unique_ptr<Command> record_command() {
  return std::make_unique<Record>();
}

}  // namespace jvmscope::cli
