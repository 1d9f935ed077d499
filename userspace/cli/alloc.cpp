// jvmscope alloc: exactly what was allocated, and by whom.
#include "userspace/capture/census/heap_snapshot.hpp"
#include "userspace/cli/jvm_roster.hpp"
#include "userspace/cli/session.hpp"
#include "userspace/cli/values.hpp"
#include "userspace/view/allocation_tables.hpp"

namespace jvmscope::cli {
namespace {

constexpr size_t default_text_rows = 25;
constexpr size_t default_text_threads = 10;

class Alloc final : public Command {
 public:
  Usage usage() override {
    Usage usage{"alloc",
                "Exactly what was allocated, and by whom",
                "SOURCE",
                "Pids, part of a main class or jar name, a recording, a heap dump, or -- COMMAND... to launch the JVM. "
                "Default: the only JVM",
                {}};
    usage.options = {
        flag("--since-gc", "Count what was allocated since the last collection, and return at once", since_gc_),
        flag("--heap", "Count the whole heap, garbage included, as jmap -histo does but with no stop", heap_),
    };
    session_.declare(usage.options);
    session_.declare_save(usage.options);
    output_.declare(usage.options);
    usage.options.push_back(
        option("-n,--rows", "ROWS", "At most this many rows a table. Default: 25 in text", rows_, parse_count));
    usage.footer = render::describe_columns(view::allocated_class_columns());
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    if (since_gc_ && heap_) return fail_usage("give either --since-gc or --heap, not both");
    if (since_gc_ || heap_) {
      session_.snapshot = [this](Pid pid) {
        return capture::take_snapshot(pid, heap_ ? records::Census::HEAP : records::Census::SINCE_GC);
      };
    }
    session_.capture.sampling.census = true;
    session_.heap_dumps = import::Fillers::keep;
    session_.capture.sampling.allocation_stride = capture::SamplingOptions::usual_allocation_stride;
    Output output = TRY(Output::open(output_, "class"));
    Session session = TRY(Session::open(session_, output_, operands));

    JvmRoster roster;
    analysis::AllocationBuilder builder;
    const auto take = [&](const records::Record& record) {
      roster.add(record, output);
      builder.add(record);
    };
    TRY(session.run(take, [&] { return output.flush(); }));
    const auto allocations = std::make_shared<const analysis::Allocations>(builder.finish());
    if (!allocations->bytes) return session.finish(report({"nothing is known of what this source allocated"}));

    print(allocations, output);
    TRY(output.finish());
    if (allocations->cut_off.empty()) return session.finish(done);
    return fail("the figures are those of a part of the heap dump: {}", allocations->cut_off);
  }

 private:
  void print(const view::SharedAllocations& allocations, Output& output) const {
    const std::string format = output_.chosen_format();
    const auto print_unless_empty = [&](const view::Table& table) {
      if (table.size() > 0) output.print(table);
    };
    output.print(view::allocation_summary(allocations));
    output.print(view::allocated_classes(allocations, rows_.value_or(format == "text" ? default_text_rows : SIZE_MAX)));
    print_unless_empty(
        view::allocating_threads(allocations, rows_.value_or(format == "text" ? default_text_threads : SIZE_MAX)));
    const std::vector<view::Finding> findings = view::allocation_findings(*allocations);
    print_unless_empty(view::finding_table(findings));
    if (format != "csv") return;
    for (const view::Finding& finding : findings) notify(finding.message);
  }

  SessionOptions session_;
  OutputOptions output_;
  std::optional<size_t> rows_;
  bool since_gc_ = false;
  bool heap_ = false;
};

}  // namespace

std::unique_ptr<Command> alloc_command() {
  return std::make_unique<Alloc>();
}

}  // namespace jvmscope::cli
