// jvmscope top: what each thread is doing, on a full screen or as plain tables.
#include "userspace/cli/counter_report.hpp"
#include "userspace/cli/jvm_roster.hpp"
#include "userspace/cli/live_stack.hpp"
#include "userspace/cli/session.hpp"
#include "userspace/cli/values.hpp"
#include "userspace/render/picker.hpp"
#include "userspace/render/top_screen.hpp"
#include "userspace/view/counter_tables.hpp"

namespace jvmscope::cli {
namespace {

constexpr size_t default_text_rows = 50;

class Top final : public Command {
 public:
  Usage usage() override {
    Usage usage{"top", "What each thread is doing, under its Java name", "SOURCE", source_help, {}};
    session_.declare(usage.options);
    session_.declare_save(usage.options);
    output_.declare(usage.options);
    usage.options.insert(
        usage.options.end(),
        {
            option("-n,--rows", "ROWS", "At most this many rows. Default: 50 in text, and all in JSON and CSV",
                   listing_.limit, parse_count),
            option("-s,--sort", "COLUMN", "Default: CPU", listing_.sort, view::find_sort_column),
            option("--filter", "TEXT", "Only the threads with this in their name", listing_.filter, parse_text),
            flag("--pools", "One row for each pool of threads", listing_.fold_pools),
            flag("-b,--batch", "Plain tables, even on a terminal", batch_),
        });
    usage.footer = render::describe_columns(view::thread_columns());
    declare_counters(usage, session_);
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    // A launched program keeps the terminal for itself.
    const bool interactive =
        !batch_ && operands.launch.empty() && output_.is_text_on_terminal() && render::Terminal::is_usable();
    if (interactive) {
      session_.picker = render::pick_row;
      session_.capture.sample_stragglers();
      session_.capture.wake_fd = STDIN_FILENO;
    }
    if (output_.chosen_format() == "text" && !listing_.limit) listing_.limit = default_text_rows;
    Output output = TRY(Output::open(output_, "thread", {.gap = 1}));
    Session session = TRY(Session::open(session_, output_, operands));
    // A live source samples at the interval itself.
    if (!session.is_live()) joined_length_ = session_.interval;

    TRY(interactive && session.is_live() ? show_screen(session, output) : print_tables(session, output));
    counters_.check_source(session_, session);
    for (const auto& [key, jvm] : jvms_) {
      if (jvm.totals.length_ns() > 0) output.print(view::pool_summary(key.pid, jvm.totals, listing_));
    }
    TRY(output.finish());
    if (session.is_live() || saw_threads_) return session.finish(done);
    return fail("there are no samples of threads in this file, or in this stretch of it");
  }

 private:
  struct Jvm {
    analysis::ThreadActivity activity;
    analysis::PoolTotals totals;
  };

  std::optional<analysis::Interval> analyse(const records::Record& record) {
    Jvm& jvm =
        jvms_.try_emplace(records::ProcessKey(record.process()), Jvm{analysis::ThreadActivity(joined_length_), {}})
            .first->second;
    auto interval = jvm.activity.add(record);
    if (!interval || !interval->process->has_jvm()) return std::nullopt;
    jvm.totals.add(*interval);
    saw_threads_ = true;
    return interval;
  }

  Result<> print_tables(Session& session, Output& output) {
    const auto take = [&](const records::Record& record) {
      roster_.add(record, output);
      counters_.add(record, output);
      if (const auto interval = analyse(record)) {
        output.print(view::interval_table(*interval));
        if (interval->memory_traffic)
          output.print(view::memory_traffic_line(*interval->memory_traffic, interval->length_ns));
        output.print(view::thread_table(view::list_threads(*interval, listing_), listing_.limit));
      }
    };
    return session.run(take, [&] { return output.flush(); });
  }

  // What the roster prints waits in `output` until the screen is gone.
  Result<> show_screen(Session& session, Output& output) {
    view::TopBoard board(listing_);
    render::TopScreen screen(board, live_stack_reader());
    const auto take = [&](const records::Record& record) {
      roster_.add(record, output);
      counters_.add(record, output);
      board.add(record);
      if (auto interval = analyse(record)) board.add(records::ProcessKey(record.process()), *std::move(interval));
    };
    return session.run(take, [&] {
      if (!screen.update()) session.stop();
      return Result<>();
    });
  }

  SessionOptions session_;
  OutputOptions output_;
  view::ThreadListing listing_;
  bool batch_ = false;

  std::optional<Duration> joined_length_;
  JvmRoster roster_;
  CounterReport counters_;
  std::map<records::ProcessKey, Jvm> jvms_;
  bool saw_threads_ = false;
};

}  // namespace

std::unique_ptr<Command> top_command() {
  return std::make_unique<Top>();
}

}  // namespace jvmscope::cli
