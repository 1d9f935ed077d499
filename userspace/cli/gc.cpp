// jvmscope gc: every pause as it happens, then the summary.
#include "userspace/cli/counter_report.hpp"
#include "userspace/cli/gc_report.hpp"
#include "userspace/cli/jvm_roster.hpp"
#include "userspace/cli/session.hpp"
#include "userspace/cli/values.hpp"
#include "userspace/view/pause_tables.hpp"

namespace jvmscope::cli {
namespace {

class Gc final : public Command {
 public:
  Usage usage() override {
    Usage usage{"gc", "Every pause, and why it took as long as it did", "SOURCE", source_help, {}};
    session_.declare(usage.options);
    session_.declare_save(usage.options);
    usage.options.push_back(option("--min-pause", "TIME",
                                   "List only what took at least this long. The summary counts everything", min_pause_,
                                   parse_duration));
    usage.options.push_back(
        flag("--explain", "Draw each pause as a waterfall, with a lane for each thread", explains_));
    usage.options.push_back(flag("--concurrent", "List concurrent phases in text too", lists_concurrent_));
    report_.declare(usage.options, output_);
    output_.declare(usage.options);
    usage.footer = render::describe_columns(view::pause_columns());
    declare_counters(usage, session_);
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    TRY(report_.prepare(output_, session_));
    session_.capture.sample_stragglers();
    Output output = TRY(Output::open(output_, report_.csv_type()));
    Session session = TRY(Session::open(session_, output_, operands));
    JvmRoster roster;
    CounterReport counters;
    std::map<int32_t, analysis::VerdictTotals> verdicts;
    lists_concurrent_ |= output_.chosen_format() == "json";
    report_.start(output);

    const auto take = [&](const records::Record& record) {
      const records::Process* jvm = roster.add(record, output);
      if (record.has_loss()) report_.add(record.loss());
      if (jvm == nullptr || jvm->jvm().tier() == records::Jvm::NO_PAUSES) return;
      if (record.has_pause_so_far() && report_.lists_pauses(jvm->jvm(), true)) {
        records::Record as_pause = record;
        *as_pause.mutable_pause() = record.pause_so_far();
        output.print(
            view::pause_so_far({&as_pause, jvm, analysis::explain(as_pause, *jvm), roster.size() > 1, explains_}));
      }
      report_.add(record);
      counters.add(record, output);
      if (!record.has_pause() && !record.has_stall() && !(record.has_concurrent() && lists_concurrent_)) return;
      view::GcEvent event{&record, jvm, analysis::explain(record, *jvm), roster.size() > 1, explains_};
      if (event.explanation) verdicts[record.process().pid()][event.explanation->verdict].add(event.length_ns());
      if (report_.lists_pauses(jvm->jvm(), min_pause_.count() > 0) && Duration(event.length_ns()) >= min_pause_) {
        output.print(view::event_table(std::move(event)));
        CounterReport::print_pause(record, *jvm, output);
      }
    };
    TRY(session.run(take, [&] { return output.flush(); }));

    counters.check_source(session_, session);
    if (output_.chosen_format() != "printgcstats") {
      counters.print_totals(output);
      for (const auto& [pid, totals] : verdicts) output.print(view::verdict_table(pid, totals));
    }
    const Result<int> status = report_.finish(output);
    if (status) TRY(output.finish());
    return session.finish(status ? *status : report(status.error()));
  }

 private:
  SessionOptions session_;
  OutputOptions output_;
  GcReport report_;
  Duration min_pause_{};
  bool explains_ = false;
  bool lists_concurrent_ = false;
};

}  // namespace

std::unique_ptr<Command> gc_command() {
  return std::make_unique<Gc>();
}

}  // namespace jvmscope::cli
