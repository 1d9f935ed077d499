// jvmscope prstat: Solaris's flags and columns, with Java names.
#include <fmt/chrono.h>
#include <pwd.h>
#include <sched.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "userspace/analysis/process_rounds.hpp"
#include "userspace/cli/session.hpp"
#include "userspace/cli/values.hpp"
#include "userspace/records/recording_reader.hpp"
#include "userspace/view/jvm_tables.hpp"
#include "userspace/view/prstat_tables.hpp"

namespace jvmscope::cli {
namespace {

using view::PrstatOptions;

struct RefusedFlag {
  const char* name;
  bool takes_value;
  const char* subject;
};

constexpr std::array refused_flags{
    RefusedFlag{"-Z", false, "zones"},         RefusedFlag{"-z", true, "zones"},
    RefusedFlag{"-J", false, "projects"},      RefusedFlag{"-j", true, "projects"},
    RefusedFlag{"-T", false, "Solaris tasks"}, RefusedFlag{"-k", true, "Solaris tasks"},
    RefusedFlag{"-H", false, "home lgroups"},  RefusedFlag{"-h", true, "home lgroups"},
    RefusedFlag{"-C", true, "processor sets"},
};

Result<size_t> parse_user(const std::string& name) {
  if (const passwd* user = getpwnam(name.c_str())) return user->pw_uid;
  if (auto uid = parse_count(name)) return uid;
  return fail_usage("there is no user \"{}\"", name);
}

Option list_option(std::string name, std::string value_name, std::string help, std::set<uint32_t>& target,
                   const std::function<Result<size_t>(const std::string&)>& parse) {
  return {std::move(name), std::move(value_name), std::move(help),
          [&target, parse](const std::string& list) -> Result<> {
            if (split_list(list).empty()) return fail_usage("the list is empty");
            for (const std::string& item : split_list(list)) target.insert(TRY(parse(item)));
            return {};
          }};
}

class Prstat final : public Command {
 public:
  Usage usage() override {
    Usage usage{"prstat",
                "The same as top, with Solaris's flags and columns, for any process",
                "INTERVAL [COUNT]",
                "Seconds between reports (default 5), and how many (default: until Ctrl-C). Or a recording to replay",
                {}};
    usage.options = {
        flag("-m", "Microstates. Counting system calls costs each one on the host 0.15 us", report_.microstates),
        flag("-v", "The same", report_.microstates),
        flag("--no-syscalls", "With -m, leave SCL unknown", no_system_calls_),
        flag("-L", "A row for each thread", report_.per_thread),
        flag("-c", "Print each report below the last", scroll_),
        flag("-a", "Add a table of users", report_.users),
        flag("-t", "Only the table of users", only_users_),
        flag("-r", "Numeric user ids", report_.numeric_users),
        flag("-R", "Run in the real-time scheduling class", real_time_),
        list_option("-p", "PIDS", "Only these processes", pids_, parse_count),
        list_option("-u", "USERS", "Only these effective users", report_.effective_uids, parse_user),
        list_option("-U", "USERS", "Only these real users", report_.real_uids, parse_user),
        list_option("-P", "CPUS", "Only threads that last ran on these CPUs", report_.cpus, parse_count),
        {"-n", "TOP[,BOTTOM]", "Rows of processes, and of users", std::bind_front(&Prstat::take_rows, this)},
        {"-s", "KEY", "Sort down by cpu, pri, rss, size or time", std::bind_front(&Prstat::take_sort, this, false)},
        {"-S", "KEY", "Sort up", std::bind_front(&Prstat::take_sort, this, true)},
        {"-d", "u|d", "Stamp each report with Unix time, or the date", std::bind_front(&Prstat::take_stamp, this)},
    };
    for (const RefusedFlag& refused : refused_flags) {
      usage.options.push_back(
          {refused.name, refused.takes_value ? "LIST" : "", "",
           [refused](const std::string&) -> Result<> { return fail_usage("Linux has no {}", refused.subject); }});
    }
    session_.declare_save(usage.options);
    output_.declare(usage.options);
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    if (!operands.launch.empty()) return fail_usage("prstat launches nothing: use `jvmscope top -- COMMAND`");
    report_.users |= only_users_;
    report_.processes = !only_users_;
    const char* main_type = only_users_ ? "user" : report_.per_thread ? "lwp" : "process";
    Output output =
        TRY(Output::open(output_, main_type,
                         {.gap = 1, .fixed_widths = true, .blank_lines = false, .format = view::format_prstat_cell}));
    Session session = TRY(open_session(operands));
    redraws_ = session.is_live() && !scroll_ && output_.is_text_on_terminal();

    analysis::ProcessRounds rounds;
    int64_t round_ns = 0;
    const auto take = [&](const records::Record& record) {
      if (std::exchange(round_ns, record.time_ns()) != record.time_ns()) print_report(rounds.take_round(), output);
      if (record.has_loss()) output.print(view::loss_table(record.loss()));
      if (pids_.empty() || pids_.contains(record.process().pid())) rounds.add(record);
    };
    TRY(session.run(take, [&] {
      // A live round is whole at the end of a batch. In a recording it may go on in the next frame.
      if (session.is_live()) print_report(rounds.take_round(), output);
      return output.flush();
    }));
    print_report(rounds.take_round(), output);
    TRY(output.finish());
    return session.finish(done);
  }

 private:
  Result<> take_rows(const std::string& text) {
    const std::vector<std::string> counts = split_list(text);
    if (counts.empty() || counts.size() > 2) return fail_usage("give one number, or two with a comma");
    rows_ = TRY(parse_count(counts[0]));
    if (counts.size() == 2) report_.user_rows = TRY(parse_count(counts[1]));
    return {};
  }

  Result<> take_sort(bool ascending, const std::string& key) {
    constexpr std::array<std::string_view, 5> keys{"cpu", "pri", "rss", "size", "time"};
    const auto* found = std::ranges::find(keys, key);
    if (found == keys.end()) return fail_usage("the keys are cpu, pri, rss, size and time");
    report_.sort = static_cast<PrstatOptions::SortKey>(found - keys.begin());
    report_.ascending = ascending;
    return {};
  }

  Result<> take_stamp(const std::string& kind) {
    if (kind != "u" && kind != "d") return fail_usage("give u for Unix time, or d for the date");
    stamp_ = kind;
    return {};
  }

  Result<Session> open_session(const Operands& operands) {
    const std::vector<std::string>& words = operands.words;
    if (words.size() == 1 && records::is_recording(words[0])) return Session::open(session_, output_, operands);
    if (words.size() > 2) return fail_usage("give an interval and a count at most; processes go after -p");
    session_.interval = words.empty() ? std::chrono::seconds(5) : TRY(parse_interval(words[0]));
    if (words.size() == 2) {
      const size_t count = TRY(parse_count(words[1]));
      if (count == 0) return fail_usage("the count must be more than 0");
      if (std::cmp_less(count, Duration::max() / 2 / *session_.interval))
        session_.duration = *session_.interval * count;
    }
    session_.capture.probes = false;
    session_.capture.count_signals = report_.microstates;
    session_.capture.count_system_calls = report_.microstates && !no_system_calls_;
    if (const sched_param lowest{1}; real_time_ && sched_setscheduler(0, SCHED_RR, &lowest) != 0) {
      return fail_errno("-R: cannot enter the real-time class");
    }
    std::vector<Pid> pids;
    pids.reserve(pids_.size());
    for (const uint32_t pid : pids_) pids.push_back(Pid{static_cast<int32_t>(pid)});
    return Session::open_processes(session_, pids);
  }

  size_t rows_that_fit() const {
    if (output_.chosen_format() != "text") return SIZE_MAX;
    winsize size{};
    if (!output_.is_text_on_terminal() || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0)
      return PrstatOptions().rows;
    const size_t other_lines = 3 + stamp_.size() + (report_.users && report_.processes ? report_.user_rows + 1 : 0);
    return std::max<size_t>(size.ws_row, other_lines + 1) - other_lines;
  }

  void print_report(const std::vector<analysis::Interval>& round, Output& output) {
    if (round.empty()) return;
    report_.rows = rows_.value_or(rows_that_fit());
    std::vector<view::Table> tables = view::prstat_report(round, report_);
    const time_t seconds = round.front().end_ns / 1'000'000'000;
    if (stamp_ == "u") tables.front().title = std::to_string(seconds);
    if (stamp_ == "d") tables.front().title = fmt::format("{:%a %b %e %H:%M:%S %Z %Y}", fmt::localtime(seconds));
    if (redraws_) output.write("\x1b[H\x1b[2J");
    for (const view::Table& table : tables) output.print(table);
  }

  SessionOptions session_;
  OutputOptions output_;
  PrstatOptions report_;
  std::set<uint32_t> pids_;
  std::optional<size_t> rows_;
  std::string stamp_;
  bool scroll_ = false;
  bool only_users_ = false;
  bool real_time_ = false;
  bool no_system_calls_ = false;
  bool redraws_ = false;
};

}  // namespace

std::unique_ptr<Command> prstat_command() {
  return std::make_unique<Prstat>();
}

}  // namespace jvmscope::cli
