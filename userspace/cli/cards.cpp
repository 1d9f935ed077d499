// jvmscope cards: what card scanning costs each young pause, and what limits it.
#include "userspace/cli/counter_report.hpp"
#include "userspace/cli/jvm_roster.hpp"
#include "userspace/view/card_findings.hpp"
#include "userspace/view/card_tables.hpp"
#include "userspace/view/placement_tables.hpp"

namespace jvmscope::cli {
namespace {

class Cards final : public Command {
 public:
  Usage usage() override {
    Usage usage{
        "cards", "Is card scanning the young pause, and is it at the limit of the memory?", "SOURCE", source_help, {}};
    session_.declare(usage.options);
    session_.declare_save(usage.options);
    usage.options.push_back(flag("--summary", "Leave out the line for each pause", summary_only_));
    usage.footer = render::describe_columns(view::card_pause_columns());
    declare_counters(usage, session_);
    output_.declare(usage.options);
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    session_.capture.cards = session_.capture.placement = true;
    Output output = TRY(Output::open(output_, summary_only_ ? "card_summary" : "card_pause"));
    Session session = TRY(Session::open(session_, output_, operands));
    // With one JVM that has no card table, there is nothing to wait for.
    const bool may_stop = operands.words.size() <= 1 && operands.launch.empty() && session_.save.empty();
    TRY(session.run([&](const records::Record& record) { take(record, output); },
                    [&] {
                      if (may_stop && session.is_live() && without_cards_ > 0) session.stop();
                      return output.flush();
                    }));

    counters_.check_source(session_, session);
    counters_.print_totals(output);
    bool saw_cards = without_cards_ > 0;
    for (const auto& [key, jvm] : jvms_) saw_cards |= print_summary(key.pid, jvm, output);
    if (!saw_cards && !session.is_live())
      return fail("this file has no card scans: they are kept by `record` and by `cards --save`");
    if (!saw_cards) return session.finish(report({"no JVM's pauses could be seen: `jvmscope doctor PID` says why"}));
    TRY(output.finish());
    return session.finish(done);
  }

 private:
  struct Jvm {
    const records::Process* process = nullptr;
    bool has_cards = true;
    analysis::CardStatistics statistics;
    std::optional<records::Placement> placement;
  };

  void take(const records::Record& record, Output& output) {
    const records::Process* process = roster_.add(record, output);
    if (process == nullptr || process->jvm().tier() == records::Jvm::NO_PAUSES) return;
    Jvm& jvm = jvms_[records::ProcessKey(record.process())];
    jvm.process = process;
    if (const auto sentence =
            jvm.has_cards ? view::no_card_table(record.process().pid(), process->jvm()) : std::nullopt) {
      output.print(*sentence);
      jvm.has_cards = false;
      ++without_cards_;
    }
    if (!jvm.has_cards) return;
    counters_.add(record, output);
    if (record.has_placement()) jvm.placement = record.placement();
    if (auto pause = jvm.statistics.add(record); pause && !summary_only_) {
      output.print(view::card_pause_table(*std::move(pause), *process));
      CounterReport::print_pause(record, *process, output);
    }
  }

  /// False if its cards were not watched.
  bool print_summary(int32_t pid, const Jvm& jvm, Output& output) const {
    const analysis::CardSummary summary = jvm.statistics.summary();
    if (!jvm.has_cards || (summary.pauses == 0 && !jvm.placement)) return false;
    std::vector<view::Finding> findings = view::card_findings(summary, *jvm.process);
    if (jvm.placement) {
      for (const view::Table& table : view::placement_tables(pid, *jvm.placement)) output.print(table);
      std::ranges::move(view::placement_findings(*jvm.placement, *jvm.process), std::back_inserter(findings));
    }
    // A person reads on to what needs doing. A program finds the summary on the last line.
    const bool is_text = output_.chosen_format() == "text";
    if (is_text) output.print(view::card_summary_table(pid, summary, *jvm.process));
    output.print(view::finding_table(std::move(findings)));
    if (!is_text) output.print(view::card_summary_table(pid, summary, *jvm.process));
    return true;
  }

  SessionOptions session_;
  OutputOptions output_;
  bool summary_only_ = false;

  JvmRoster roster_;
  CounterReport counters_;
  std::map<records::ProcessKey, Jvm> jvms_;
  int without_cards_ = 0;
};

}  // namespace

std::unique_ptr<Command> cards_command() {
  return std::make_unique<Cards>();
}

}  // namespace jvmscope::cli
