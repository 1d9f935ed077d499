// jvmscope ps: the JVMs that run here.
#include "userspace/cli/output.hpp"
#include "userspace/cli/source_choice.hpp"

namespace jvmscope::cli {
namespace {

class Ps final : public Command {
 public:
  Usage usage() override {
    Usage usage{"ps", "Which JVMs run here, containers included", "", "", {}};
    output_.declare(usage.options);
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    if (!operands.launch.empty()) return fail_usage("ps launches nothing");
    Output output = TRY(Output::open(output_, "jvm"));
    const host::JvmList list = host::list_jvms();
    output.print(jvm_table(list.jvms));
    TRY(output.finish());
    if (list.hidden_processes > 0 && geteuid() != 0) notify("the JVMs of other users are listed only with sudo");
    return done;
  }

 private:
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Command> ps_command() {
  return std::make_unique<Ps>();
}

}  // namespace jvmscope::cli
