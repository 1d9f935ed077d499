// jvmscope gc: every pause as it happens, then the summary.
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
    output_.declare(usage.options);
    usage.footer = render::describe_columns(view::pause_columns());
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    Output output = TRY(Output::open(output_, "pause"));
    Session session = TRY(Session::open(session_, output_, operands));
    JvmRoster roster;
    std::map<records::ProcessKey, analysis::PauseTotals> totals;

    const auto take = [&](const records::Record& record) {
      const records::Process* jvm = roster.add(record, output);
      if (jvm == nullptr || jvm->jvm().tier() == records::Jvm::NO_PAUSES) return;
      analysis::PauseTotals& of_jvm = totals[records::ProcessKey(record.process())];
      if (!record.has_pause()) return;
      of_jvm.add(record.pause());
      output.print(view::pause_table(record, *jvm, roster.size() > 1));
    };
    TRY(session.run(take, [&] { return output.flush(); }));

    for (const auto& [key, of_jvm] : totals) output.print(view::gc_summary(key.pid, of_jvm));
    TRY(output.finish());
    return session.finish(totals.empty() ? report({"no JVM's pauses could be seen: `jvmscope doctor PID` says why"})
                                         : done);
  }

 private:
  SessionOptions session_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Command> gc_command() {
  return std::make_unique<Gc>();
}

}  // namespace jvmscope::cli
