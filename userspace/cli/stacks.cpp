// jvmscope stacks: where every thread is now.
#include <fmt/chrono.h>

#include "userspace/capture/sampling/thread_dumper.hpp"
#include "userspace/cli/output.hpp"
#include "userspace/cli/source_choice.hpp"
#include "userspace/render/terminal_text.hpp"
#include "userspace/view/dump_tables.hpp"

namespace jvmscope::cli {
namespace {

void write_lines(const std::vector<view::DumpLine>& lines, Output& output) {
  for (const view::DumpLine& line : lines)
    output.write((line.indented ? "\t" : "") + render::printable(line.text) + '\n');
}

class Stacks final : public Command {
 public:
  Usage usage() override {
    Usage usage{"stacks",
                "Where every thread is now, without stopping the JVM",
                "JVM",
                "Pids, or part of a main class or jar name. Default: the only JVM",
                {}};
    output_.formats = {"text", "json"};
    output_.declare(usage.options);
    usage.options.push_back(flag("--native", "Native frames too, and the JVM's own threads' stacks", options_.native));
    usage.options.push_back(flag("--fold", "Show threads with the same stack once", fold_));
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    if (!operands.launch.empty()) return fail_usage("stacks needs a JVM that is already running");
    const SourceChoice source = TRY(choose_source(operands.words));
    if (source.pids.empty()) return fail_usage("stacks needs a running JVM: for a recording, use `jvmscope profile`");
    Output output = TRY(Output::open(output_, "stack"));
    for (const Pid pid : source.pids) TRY(print_dump(pid, output));
    TRY(output.finish());
    return done;
  }

 private:
  Result<> print_dump(Pid pid, Output& output) const {
    const auto dumper = capture::ThreadDumper::attach(pid);
    if (!dumper) return fail("{}{}", dumper.error().message, geteuid() != 0 ? " (try sudo)" : "");
    records::ThreadDump dump = TRY((*dumper)->dump(options_));
    if (!analysis::find_deadlocks(dump).empty()) analysis::confirm_deadlocks(dump, TRY((*dumper)->dump({})));
    if (output_.chosen_format() == "json") {
      output.print(view::stack_table(number(pid), dump, fold_));
      output.print(view::finding_table(view::deadlock_findings(dump)));
      return {};
    }
    output.write(fmt::format("{:%F %T}\nFull thread dump {}:\n\n", fmt::localtime(time(nullptr)),
                             render::printable(dump.vm_name())));
    write_lines(view::thread_lines(dump, fold_), output);
    write_lines(view::deadlock_lines(dump), output);
    return {};
  }

  OutputOptions output_;
  capture::DumpOptions options_;
  bool fold_ = false;
};

}  // namespace

std::unique_ptr<Command> stacks_command() {
  return std::make_unique<Stacks>();
}

}  // namespace jvmscope::cli
