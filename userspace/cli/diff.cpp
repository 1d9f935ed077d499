// jvmscope diff: what got worse between two runs.
#include "userspace/cli/session.hpp"
#include "userspace/cli/values.hpp"
#include "userspace/records/damage.hpp"
#include "userspace/view/allocation_tables.hpp"
#include "userspace/view/diff_tables.hpp"
#include "userspace/view/jvm_tables.hpp"

namespace jvmscope::cli {
namespace {

using analysis::GrowthLimit;
using analysis::Transactions;

constexpr size_t default_text_rows = 25;

Result<Transactions> parse_transactions(const std::string& text) {
  const size_t comma = text.find(',');
  const std::string second = text.substr(comma == std::string::npos ? 0 : comma + 1);
  if (comma != std::string::npos && second.size() == 3 && second.starts_with('0'))
    return fail_usage("the comma in \"{}\" separates two runs: write each number without any", text);
  const auto before = parse_positive_number(text.substr(0, comma));
  const auto after = parse_positive_number(second);
  if (!before || !after) return fail_usage("\"{}\" is not a number of transactions, such as 5000 or 5000,5200", text);
  return Transactions{*before, *after};
}

Result<GrowthLimit> parse_growth_limit(const std::string& text) {
  const std::string amount = text.substr(0, text.size() - 1);
  const auto number = amount == "0" || text == "0" ? 0 : parse_positive_number(amount);
  if (number && text.ends_with('%')) return GrowthLimit{*number / 100, true};
  if (number && (text.ends_with('B') || text.ends_with('b') || text == "0")) return GrowthLimit{*number, false};
  if (const auto size = parse_size(text)) return GrowthLimit{static_cast<double>(*size), false};
  return fail_usage("\"{}\" is neither a percentage nor a size, such as 1%, 200B or 5m", text);
}

class Diff final : public Command {
 public:
  Usage usage() override {
    Usage usage{"diff", "What got worse between two runs", "BEFORE AFTER", "Two recordings, heap dumps or GC logs", {}};
    usage.options = {
        option("--per", "N[,M]", "Divide by this many transactions, or by N before and M after", per_,
               parse_transactions),
        option("--fail-above", "LIMIT", "Exit 3 if the total bytes rose by more than this: 1%, 200B or 5m", limit_,
               parse_growth_limit),
        option("--from", "TIME", "Start this far into each file, such as 90s", session_.from, parse_moment),
        option("--to", "TIME", "Stop there, likewise", session_.to, parse_moment),
        option("-n,--rows", "ROWS", "At most this many classes. Default: 25 in text", rows_, parse_count),
    };
    output_.declare(usage.options);
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    if (operands.words.size() != 2 || !operands.launch.empty())
      return fail_usage("diff compares two files: make them with `jvmscope record --exact`");
    for (const std::string& path : operands.words) {
      std::error_code missing;
      if (path != "-" && !std::filesystem::exists(path, missing)) return fail("there is no file {}", path);
      if (std::filesystem::is_directory(path, missing)) return fail("{} is a directory", path);
    }
    TRY(check_not_an_input(output_.path, operands.words));
    session_.gc_logs = GcLogs::read;
    session_.heap_dumps = import::Fillers::drop;
    Output output = TRY(Output::open(output_, "class_delta"));
    const analysis::RunTotals before = TRY(read(operands.words[0], output));
    const analysis::RunTotals after = TRY(read(operands.words[1], output));
    const analysis::RunDiff diff = analysis::compare_runs(before, after, per_);
    const view::Table totals = view::total_deltas(diff);
    if (totals.size() == 0) return fail("{} and {} have no figure in common", operands.words[0], operands.words[1]);

    output.print(totals);
    const size_t rows = rows_.value_or(output_.chosen_format() == "text" ? default_text_rows : SIZE_MAX);
    if (!diff.classes.empty()) output.print(view::class_deltas(diff, rows));
    std::ranges::move(view::diff_findings(diff), std::back_inserter(findings_));
    if (!findings_.empty()) output.print(view::finding_table(findings_));
    TRY(output.finish());
    TRY(whole_);
    return limit_ ? judge(diff) : done;
  }

 private:
  Result<analysis::RunTotals> read(const std::string& path, Output& output) {
    // A name of digits alone, or one that ends in .jar, would be taken for a JVM.
    const bool bare = path != "-" && path.find_first_not_of("0123456789") == std::string::npos;
    if (path.ends_with(".jar") || path.ends_with(".war")) return fail("{} is no recording, heap dump or GC log", path);
    Session session = TRY(Session::open(session_, output_, {{bare ? "./" + path : path}, {}}));
    analysis::RunTotalsBuilder builder;
    const auto take = [&](const records::Record& record) {
      if (record.has_loss()) output.print(view::loss_table(record.loss()));
      if (records::is_damage(record.loss()))
        whole_ = fail("only a part of {} was compared: it is damaged or cut off", path);
      builder.add(record);
    };
    TRY(session.run(take, [] { return Result<>(); }));
    if (Session::was_interrupted()) return fail("interrupted while reading {}", path);
    analysis::RunTotals totals = builder.finish();

    const analysis::Allocations& allocations = totals.allocations;
    if (!allocations.cut_off.empty()) whole_ = fail("only a part of {} was compared: {}", path, allocations.cut_off);
    if (allocations.basis == analysis::Allocations::Basis::totals) return totals;
    for (view::Finding& finding : view::allocation_findings(allocations)) {
      finding.message = fmt::format("{}: {}", path, finding.message);
      findings_.push_back(std::move(finding));
    }
    return totals;
  }

  Result<int> judge(const analysis::RunDiff& diff) const {
    if (!diff.bytes) return fail("--fail-above cannot judge these: one does not say how much was allocated");
    if (diff.unlike) return fail("--fail-above cannot judge the content of a heap against what was allocated");
    if (limit_->is_exceeded_by(*diff.bytes)) {
      notify(view::describe_growth(diff) + ", which is above the limit");
      return gate_exceeded;
    }
    if (limit_->is_exceeded_by({diff.bytes->before, diff.bytes->after})) {
      notify(fmt::format("{}, but these sources can be off by {} bytes, so it passes", view::describe_growth(diff),
                         view::format_exactly(diff.bytes->error)));
    }
    return done;
  }

  SessionOptions session_;
  OutputOptions output_;
  Transactions per_;
  std::optional<GrowthLimit> limit_;
  std::optional<size_t> rows_;
  std::vector<view::Finding> findings_;
  Result<> whole_;
};

}  // namespace

std::unique_ptr<Command> diff_command() {
  return std::make_unique<Diff>();
}

}  // namespace jvmscope::cli
