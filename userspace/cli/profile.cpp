// jvmscope profile: where CPU time, waiting, lock time, allocation or a counter's events go.
#include <fmt/format.h>

#include "userspace/cli/jvm_roster.hpp"
#include "userspace/cli/session.hpp"
#include "userspace/cli/values.hpp"
#include "userspace/render/page.hpp"
#include "userspace/render/profile_formats.hpp"
#include "userspace/view/jvm_tables.hpp"

namespace jvmscope::cli {
namespace {

using namespace std::chrono_literals;
using analysis::ProfileQuery;
using capture::SamplingOptions;

constexpr size_t default_text_rows = 25;

Result<ProfileQuery::During> parse_during(const std::string& text) {
  if (text == "gc") return ProfileQuery::During::gc;
  if (text == "reach") return ProfileQuery::During::reach;
  return fail_usage("\"{}\" is neither gc nor reach", text);
}

Result<std::string> parse_event(const std::string& name) {
  if (name == "itimer" || name == "ctimer" || name == "cpu-clock") return "cpu";
  return name == "page-faults" ? "faults" : name;
}

/// As in async-profiler, a bare number is nanoseconds.
Result<Duration> parse_sampling_interval(const std::string& text) {
  const Duration interval = TRY(parse_duration(parse_count(text) ? text + "ns" : text));
  if (interval < 50us) return fail_usage("-i: the shortest interval is 50us, and a bare number is nanoseconds");
  return interval;
}

Result<uint64_t> parse_amount(const std::string& text) {
  const auto count = parse_count(text);
  return count.value_or(0) > 0 ? *count : TRY(parse_size(text));
}

Option repeatable(std::string names, std::string help, std::vector<std::string>& patterns) {
  return {std::move(names), "PATTERN", std::move(help), [&patterns](const std::string& pattern) {
            patterns.push_back(pattern);
            return Result<>();
          }};
}

class Profile final : public Command {
 public:
  Usage usage() override {
    Usage usage{
        "profile", "Where CPU time, waiting, lock time, allocation or cache misses go", "SOURCE", source_help, {}};
    std::vector<Option>& options = usage.options;
    options.push_back(option("-e,--event", "EVENT",
                             "cpu (default), wall, offcpu, lock, alloc, faults, or a counter such as cache-misses",
                             query_.event, parse_event));
    session_.declare(options);
    *std::ranges::find(options, "-i,--interval", &Option::names) =
        option("-i,--interval", "N", "Between samples: a time (10ms), bytes for alloc (512k), or a counter's events",
               interval_, parse_text);
    session_.declare_save(options);
    output_.formats.insert(output_.formats.end(), {"collapsed", "folded", "pprof", "html"});
    output_.declare(options);
    options.insert(
        options.end(),
        {
            option("-f,--file", "FILE", "As in async-profiler: the file, when -o names a format", file_, parse_text),
            option("-n,--rows", "ROWS", "At most this many rows a table. Default: 25 in text", rows_, parse_count),
            option("--during", "PHASE", "Only within GC pauses (gc), or while a safepoint is being reached (reach)",
                   query_.during, parse_during),
            {"--ttsp", "", "The same as --during reach",
             [this](const std::string&) {
               query_.during = ProfileQuery::During::reach;
               return Result<>();
             }},
            repeatable("--thread", "Only the threads of this name. * stands for anything", query_.threads),
            flag("--java-threads", "Leave out the JVM's own threads, such as its collector's", query_.only_java),
            repeatable("-I,--include", "Only the stacks with such a frame", query_.include),
            repeatable("-X,--exclude", "No stacks with such a frame", query_.exclude),
            flag("-t,--threads", "Split the call tree, flame graph and collapsed stacks by thread", style_.threads),
            flag("--total", "Collapsed: nanoseconds, events or bytes in place of samples", style_.total),
            flag("-a,--ann", "Collapsed: mark frames _[j] C2, _[1] C1, _[0] interpreted, _[i] inlined",
                 style_.annotate),
            flag("--dot", "Collapsed: dots in class names", style_.dotted),
            flag("-s,--simple", "Collapsed: class names without their packages", style_.simple),
            flag("--lines", "Collapsed: line numbers", style_.lines),
        });
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    TRY(choose_output());
    session_.capture.sampling = TRY(choose_sampling());
    // A JVM that allocates fast collects often, and following its pauses would cost as much as the samples.
    session_.capture.probes = query_.event != "alloc" || !session_.save.empty();
    const std::string format = output_.chosen_format();
    const bool foreign = format == "collapsed" || format == "folded" || format == "pprof" || format == "html";
    // With no table of its type to print, a CSV output sends headings and losses to stderr.
    Output output = TRY(Output::open(foreign ? OutputOptions{output_.path, "csv"} : output_, "method"));
    Session session = TRY(Session::open(session_, output_, operands));
    if (!session.is_live() && !interval_.empty()) return fail_usage("-i is for a running JVM");

    JvmRoster roster;
    analysis::ProfileBuilder builder(query_);
    const auto take = [&](const records::Record& record) {
      if (const records::Process* jvm = roster.add(record, output); jvm != nullptr && record.has_description())
        mains_.insert(jvm->jvm().main());
      if (record.has_loss()) page_.add_loss(record.loss());
      builder.add(record);
    };
    TRY(session.run(take, [&] { return output.flush(); }));
    const analysis::Profile profile = builder.finish();
    if (!session.is_live()) TRY(check_recorded(profile));

    if (profile.unresolved > 0) {
      records::Loss loss;
      loss.set_what("samples whose stacks are in a damaged part of the recording");
      loss.set_count(profile.unresolved);
      output.print(view::loss_table(loss));
      page_.add_loss(loss);
    }
    if (profile.rows.empty() && profile.wake_ups.empty())
      notify("there are no samples: nothing of the kind happened, or the filters left none");
    if (foreign) {
      output.write(format == "html"    ? flame_graph(profile)
                   : format == "pprof" ? render::pprof(profile)
                                       : render::collapsed_stacks(profile, style_));
      notify(render::format_line(view::profile_summary(profile), 0));
    } else {
      print_tables(profile, format, output);
    }
    TRY(output.finish());
    return session.finish(done);
  }

 private:
  // async-profiler has -o for the format and -f for the file.
  Result<> choose_output() {
    if (output_.path == "collapsed" || output_.path == "pprof") output_.format = std::exchange(output_.path, "");
    if (output_.path == "flamegraph") output_ = {"", "html", output_.formats};
    if (output_.path == "flat" || output_.path == "tree") output_ = {"", "text", output_.formats};
    if (!file_.empty() && !output_.path.empty()) return fail_usage("-o and -f both name a file");
    if (!file_.empty()) output_.path = file_;
    if (output_.format.empty() && output_.path.ends_with(".pb")) output_.format = "pprof";
    for (const std::string_view other : {".svg", ".jfr", ".gz"}) {
      if (output_.format.empty() && output_.path.ends_with(other)) {
        return fail_usage("profile does not write {} files: choose from {}", other, fmt::join(output_.formats, ", "));
      }
    }
    if (output_.chosen_format() == "pprof" && output_.path.empty() && isatty(STDOUT_FILENO) != 0) {
      return fail_usage("pprof is binary: give a file, as in -o cpu.pprof");
    }
    return {};
  }

  Result<SamplingOptions> choose_sampling() const {
    const std::string& event = query_.event;
    const bool given = !interval_.empty();
    const bool waits = event == "wall" || event == "offcpu" || event == "lock";
    const bool brief = query_.during != ProfileQuery::During::always;
    if (brief && (waits || event == "alloc")) return fail_usage("--during is for cpu, faults and counters");

    SamplingOptions sampling;
    if (event == "cpu" || event == "wall") {
      sampling.cpu_interval = given ? TRY(parse_sampling_interval(interval_)) : brief ? 1ms : 10ms;
      if (event == "wall") sampling.blocks = SamplingOptions::Blocks::all;
    } else if (waits) {
      if (given) return fail_usage("-e {} has no interval: it times the waits themselves", event);
      sampling.blocks =
          event == "lock" ? SamplingOptions::Blocks::locks : SamplingOptions::Blocks::all_with_kernel_frames;
    } else if (event == "alloc") {
      sampling.allocation_stride = given ? TRY(parse_amount(interval_)) : SamplingOptions::usual_allocation_stride;
      sampling.count_objects = sampling.stride_grows = !given;
    } else {
      sampling.counter = {event, given ? TRY(parse_amount(interval_)) : event == "faults" ? 1 : 1'000'003};
    }
    return sampling;
  }

  Result<> check_recorded(const analysis::Profile& profile) const {
    if (profile.available.contains(query_.event == "wall" ? "offcpu" : query_.event)) return {};
    if (profile.available.empty()) return fail("there are no samples in this file, or in this stretch of it");
    return fail("there are no {} samples in this file or stretch, only {}: choose with -e", query_.event,
                fmt::join(profile.available, ", "));
  }

  std::string flame_graph(const analysis::Profile& profile) const {
    const analysis::Flames flames = analysis::flames_of(profile, style_.threads);
    view::Report page = page_;
    page.title = fmt::to_string(fmt::join(mains_, ", "));
    page.flames = &flames;
    return render::html_page(page);
  }

  void print_tables(const analysis::Profile& profile, const std::string& format, Output& output) const {
    const size_t limit = rows_.value_or(format == "text" ? default_text_rows : SIZE_MAX);
    const auto print_unless_empty = [&](const view::Table& table) {
      if (table.size() > 0) output.print(table);
    };
    output.print(view::profile_summary(profile));
    print_unless_empty(view::profile_classes(profile, limit));
    print_unless_empty(view::hot_methods(profile, limit, format != "text"));
    print_unless_empty(format == "text" ? view::call_tree_table(profile, style_.threads)
                                        : view::profile_stacks(profile, limit));
    print_unless_empty(view::finding_table(view::profile_findings(profile)));
  }

  SessionOptions session_;
  OutputOptions output_;
  ProfileQuery query_;
  render::CollapsedStyle style_;
  std::set<std::string> mains_;
  view::Report page_;
  std::string interval_;
  std::string file_;
  std::optional<size_t> rows_;
};

}  // namespace

std::unique_ptr<Command> profile_command() {
  return std::make_unique<Profile>();
}

}  // namespace jvmscope::cli
