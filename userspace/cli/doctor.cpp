// jvmscope doctor: what can be measured on this host and JVM, and how to get the rest.
#include "userspace/capture/diagnosis.hpp"
#include "userspace/cli/output.hpp"
#include "userspace/cli/source_choice.hpp"
#include "userspace/view/jvm_tables.hpp"

namespace jvmscope::cli {
namespace {

class Doctor final : public Command {
 public:
  Usage usage() override {
    Usage usage{"doctor",
                "What can be measured here, and how to get the rest",
                "JVM",
                "Pids, or part of a main class or jar name. Default: only the host is checked",
                {}};
    output_.declare(usage.options);
    usage.footer = {"The exit status is 1 if jvmscope cannot watch a process here at all."};
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    const SourceChoice choice = operands.words.empty() ? SourceChoice() : TRY(choose_source(operands.words));
    if (!choice.files.empty() || !operands.launch.empty()) return fail_usage("doctor examines running JVMs only");
    Output output = TRY(Output::open(output_, "check"));

    const capture::Diagnosis diagnosis = capture::diagnose(choice.pids);
    std::vector<view::Check> checks;
    checks.reserve(diagnosis.checks.size());
    for (const auto& [subject, outcome] : diagnosis.checks) {
      checks.push_back({subject, outcome.has_value(), outcome ? *outcome : outcome.error().message});
    }
    view::Table table = view::check_table(std::move(checks));
    if (choice.pids.empty()) table.footer = "`jvmscope doctor PID` also examines a JVM.";
    output.print(table);
    TRY(output.finish());
    return diagnosis.can_capture ? done : failed;
  }

 private:
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Command> doctor_command() {
  return std::make_unique<Doctor>();
}

}  // namespace jvmscope::cli
