// jvmscope gc: every pause as it happens, then the summary.
#include "userspace/cli/gc_report.hpp"
#include "userspace/cli/jvm_roster.hpp"
#include "userspace/cli/session.hpp"
#include "userspace/view/pause_tables.hpp"

namespace jvmscope::cli {
namespace {

class Gc final : public Command {
 public:
  Usage usage() override {
    Usage usage{"gc", "Every pause, and why it took as long as it did", "SOURCE", source_help, {}};
    session_.declare(usage.options);
    session_.declare_save(usage.options);
    report_.declare(usage.options, output_);
    output_.declare(usage.options);
    usage.footer = render::describe_columns(view::pause_columns());
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    TRY(report_.prepare(output_, session_));
    Output output = TRY(Output::open(output_, report_.csv_type()));
    Session session = TRY(Session::open(session_, output_, operands));
    JvmRoster roster;
    report_.start(output);

    const auto take = [&](const records::Record& record) {
      const records::Process* jvm = roster.add(record, output);
      if (jvm == nullptr || jvm->jvm().tier() == records::Jvm::NO_PAUSES) return;
      report_.add(record);
      if (record.has_pause() && report_.lists_pauses(jvm->jvm()))
        output.print(view::pause_table(record, *jvm, roster.size() > 1));
    };
    TRY(session.run(take, [&] { return output.flush(); }));

    const Result<int> status = report_.finish(output);
    if (status) TRY(output.finish());
    return session.finish(status ? *status : report(status.error()));
  }

 private:
  SessionOptions session_;
  OutputOptions output_;
  GcReport report_;
};

}  // namespace

std::unique_ptr<Command> gc_command() {
  return std::make_unique<Gc>();
}

}  // namespace jvmscope::cli
