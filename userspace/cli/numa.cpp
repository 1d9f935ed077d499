// jvmscope numa: on which nodes and in which pages the heap lies, and where the threads ran.
#include "userspace/cli/jvm_roster.hpp"
#include "userspace/cli/session.hpp"
#include "userspace/view/placement_tables.hpp"

namespace jvmscope::cli {
namespace {

class Numa final : public Command {
 public:
  Usage usage() override {
    Usage usage{
        "numa", "On which nodes the heap lies, in which pages, and where its threads run", "SOURCE", source_help, {}};
    session_.declare(usage.options);
    session_.declare_save(usage.options);
    output_.declare(usage.options);
    usage.footer = render::describe_columns(view::placement_columns());
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    session_.capture.placement = true;
    session_.capture.probes = !session_.save.empty();
    Output output = TRY(Output::open(output_, "heap_space"));
    Session session = TRY(Session::open(session_, output_, operands));
    JvmRoster roster;
    std::map<records::ProcessKey, std::pair<const records::Process*, records::Placement>> latest;
    const auto take = [&](const records::Record& record) {
      const records::Process* jvm = roster.add(record, output);
      if (jvm != nullptr && record.has_placement())
        latest[records::ProcessKey(record.process())] = {jvm, record.placement()};
    };
    TRY(session.run(take, [&] { return output.flush(); }));

    if (latest.empty()) {
      return session.finish(
          report({session.is_live() ? "no JVM's heap could be found: `jvmscope doctor PID` says why"
                                    : "this file has no placement: it is kept by `record`, `cards` and `numa`"}));
    }
    for (const auto& [key, jvm] : latest) {
      for (const view::Table& table : view::placement_tables(key.pid, jvm.second)) output.print(table);
      output.print(view::finding_table(view::placement_findings(jvm.second, *jvm.first)));
    }
    TRY(output.finish());
    return session.finish(done);
  }

 private:
  SessionOptions session_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Command> numa_command() {
  return std::make_unique<Numa>();
}

}  // namespace jvmscope::cli
