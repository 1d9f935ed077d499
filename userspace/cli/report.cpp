// jvmscope report: one HTML page to read or send, or a trace for Perfetto.
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <list>

#include "userspace/cli/counter_report.hpp"
#include "userspace/cli/jvm_news.hpp"
#include "userspace/cli/jvm_roster.hpp"
#include "userspace/cli/session.hpp"
#include "userspace/cli/values.hpp"
#include "userspace/render/page.hpp"
#include "userspace/render/perfetto.hpp"
#include "userspace/view/jvm_tables.hpp"

namespace jvmscope::cli {
namespace {

// Each has its share of the page, and with more there would be little left of any.
constexpr size_t max_jvms = 64;

// A launched process is sampled before it is known for a JVM, and its counters start from those samples.
constexpr size_t max_early_records = 32;

using Histories = std::map<records::ProcessKey, analysis::JvmHistory>;

std::string file_names(const std::vector<std::string>& paths) {
  const std::string first = paths.front() == "-" ? "GC log" : std::filesystem::path(paths.front()).filename().string();
  return paths.size() == 1 ? first : fmt::format("{} and {} more", first, paths.size() - 1);
}

class Report final : public Command {
 public:
  Usage usage() override {
    Usage usage{"report",
                "One HTML page to read or send, or a trace for Perfetto",
                "SOURCE",
                std::string(source_help) + ". Two files are compared",
                {}};
    session_.declare(usage.options);
    session_.declare_save(usage.options);
    output_.formats = {"html", "pftrace"};
    output_.declare(usage.options);
    usage.options.push_back(
        flag("--together", "Two files are the rotated parts of one GC log, and are not compared", together_));
    declare_counters(usage, session_);
    usage.footer = {"Without -o it writes jvmscope-DATE-TIME.html."};
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    TRY(choose_output());
    session_.gc_logs = GcLogs::read;
    session_.capture.sample_lightly();
    session_.capture.cards = session_.capture.placement = true;
    Output output = TRY(Output::open(output_, ""));
    compares_ = operands.words.size() == 2 && !together_ && std::ranges::all_of(operands.words, is_on_disk);
    if (compares_ && (output_.format != "html" || !session_.save.empty()))
      return fail_usage("two files are compared, which gives only a page: for the parts of one log, add --together");
    if (compares_) return compare(operands, output);

    Session session = TRY(Session::open(session_, output_, operands));
    TRY(output_.format == "html" ? write_page(session, operands, output) : write_trace(session, output));
    TRY(publish(output));
    return session.finish(done);
  }

 private:
  Result<> choose_output() {
    if (output_.format.empty()) {
      const bool is_trace = output_.path.ends_with(".pftrace") || output_.path.ends_with(".perfetto-trace");
      const std::string extension = std::filesystem::path(output_.path).extension();
      if (!is_trace && !extension.empty() && extension != ".htm" && output_.chosen_format() != "html") {
        return fail_usage("report writes .html and .pftrace files, and not {}", extension);
      }
      output_.format = is_trace ? "pftrace" : "html";
    }
    if (output_.path.empty() && !output_.asks_for_stdout)
      output_.path = fmt::format("jvmscope-{:%Y%m%d-%H%M%S}.{}", fmt::localtime(time(nullptr)), output_.format);
    return {};
  }

  Result<> publish(Output& output) const {
    TRY(output.finish());
    if (!output_.asks_for_stdout) notify("wrote " + output_.path);
    return {};
  }

  /// Gives `take` the records of JVMs, and notes the losses.
  Result<> read(Session& session, const records::Sink& take) {
    JvmNews news("watching");
    std::set<records::ProcessKey> jvms;
    std::map<records::ProcessKey, std::vector<records::Record>> starting;
    const auto sort = [&](const records::Record& record) {
      if (session.is_live()) news.add(record);
      if (record.has_loss()) return add_loss(record.loss());
      const records::ProcessKey key = JvmRoster::key_of(record);
      if (record.description().has_jvm() && jvms.insert(key).second) {
        if (const auto early = starting.extract(key)) std::ranges::for_each(early.mapped(), take);
      }
      if (jvms.contains(key)) {
        take(record);
      } else if (record.has_end()) {
        starting.erase(key);
      } else if (starting[key].size() < max_early_records) {
        starting[key].push_back(record);
      }
    };
    TRY(session.run(sort, [] { return Result<>(); }));
    return jvms.empty() ? fail("the source has no JVM") : Result<>();
  }

  void add_loss(const records::Loss& loss) {
    if (page_.add_loss(loss)) notify(render::format_line(view::loss_table(loss), 0));
  }

  Result<> write_trace(Session& session, Output& output) {
    const auto writer = render::perfetto_writer([&](std::string_view packet) { output.write(packet); });
    std::map<records::ProcessKey, view::JvmTrace> traces;
    bool has_times = true;
    TRY(read(session, [&](const records::Record& record) {
      has_times &= record.description().clock() != records::Process::NONE;
      traces.try_emplace(JvmRoster::key_of(record), *writer).first->second.add(record);
    }));
    for (auto& [key, trace] : traces) trace.finish();
    return has_times ? Result<>() : fail("a trace needs time stamps, and this log has none");
  }

  Result<Histories> read_histories(Session& session) {
    Histories histories;
    std::set<records::ProcessKey> left_out;
    TRY(read(session, [&](const records::Record& record) {
      const records::ProcessKey key = JvmRoster::key_of(record);
      if (histories.size() >= max_jvms && !histories.contains(key)) {
        left_out.insert(key);
        return;
      }
      histories.try_emplace(key, compares_).first->second.add(record);
    }));
    for (auto& [key, history] : histories) {
      for (const records::Loss& loss : page_.losses) history.add(loss);
    }
    if (!left_out.empty()) {
      records::Loss loss;
      loss.set_what(
          fmt::format("JVMs, past the {} that a page holds: choose a stretch with --from and --to", max_jvms));
      loss.set_count(std::ssize(left_out));
      add_loss(loss);
    }
    return histories;
  }

  Result<> write_page(Session& session, const Operands& operands, Output& output) {
    Histories histories = TRY(read_histories(session));
    page_.title = session.is_live() ? "" : file_names(operands.words);
    for (auto& [key, history] : histories) {
      history.finish(1.0 / static_cast<double>(histories.size()));
      page_.jvms.push_back(view::jvm_report(history));
    }
    output.write(render::html_page(page_));
    return {};
  }

  Result<int> compare(const Operands& operands, Output& output) {
    TRY(check_not_an_input(output_.path, operands.words));
    std::list<Histories> runs;
    std::vector<records::Loss> losses;  // Kept apart, so that those of one run cast no doubt on the other.
    for (const std::string& path : operands.words) {
      Session session = TRY(Session::open(session_, output_, {{path}, {}}));
      Histories& histories = runs.emplace_back(TRY(read_histories(session)));
      for (records::Loss& loss : std::exchange(page_.losses, {})) {
        loss.set_what(fmt::format("{}, in {}", loss.what(), file_names({path})));
        losses.push_back(std::move(loss));
      }
      if (histories.size() > 1)
        return fail("{} has {} JVMs, and a comparison needs one on each side", path, histories.size());
      histories.begin()->second.finish(0.5);
      page_.jvms.push_back(view::jvm_report(histories.begin()->second));
      page_.jvms.back().name = file_names({path});
    }
    page_.title = fmt::format("{} → {}", page_.jvms[0].name, page_.jvms[1].name);
    page_.losses = std::move(losses);
    page_.comparison = view::compare(page_.jvms[0], page_.jvms[1]);
    output.write(render::html_page(page_));
    TRY(publish(output));
    return done;
  }

  SessionOptions session_;
  OutputOptions output_;
  bool together_ = false;
  bool compares_ = false;
  view::Report page_;
};

}  // namespace

std::unique_ptr<Command> report_command() {
  return std::make_unique<Report>();
}

}  // namespace jvmscope::cli
