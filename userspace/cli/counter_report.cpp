#include "userspace/cli/counter_report.hpp"

#include "userspace/cli/values.hpp"
#include "userspace/view/counter_columns.hpp"
#include "userspace/view/counter_tables.hpp"

namespace jvmscope::cli {

void declare_counters(Usage& usage, SessionOptions& session) {
  const auto take = [&session](const std::string& list) -> Result<> {
    const std::vector<std::string> items = split_list(list);
    if (items.empty()) return fail_usage("the list is empty");
    session.capture.counters.insert(session.capture.counters.end(), items.begin(), items.end());
    return {};
  };
  usage.options.push_back({"--counters", "[LIST]",
                           "Count cycles, instructions and misses. LIST: default, all, measures or libpfm4's events",
                           take, "default"});
  if (usage.footer.empty()) return;
  std::vector<std::string> lines = render::describe_columns(view::usual_counter_columns());
  lines.front() = "With --counters:";
  usage.footer.insert(usage.footer.end(), lines.begin(), lines.end());
}

void CounterReport::add(const records::Record& record, Output& output) {
  const records::ProcessKey key(record.process());
  const records::Counters& counters = record.description().counters();
  if (record.description().has_jvm() && !counters.empty() && jvms_.try_emplace(key, Jvm{counters, {}}).second)
    output.print(view::counter_table(key.pid, counters));
  if (const auto jvm = jvms_.find(key); jvm != jvms_.end()) jvm->second.totals.add(record);
}

void CounterReport::print_pause(const records::Record& record, const records::Process& jvm, Output& output) {
  if (auto parts = analysis::counted_parts_of(record.pause()))
    output.print(view::pause_counter_line(record, jvm, *std::move(parts)));
}

void CounterReport::print_totals(Output& output) const {
  for (const auto& [key, jvm] : jvms_) {
    for (const view::Table& table : view::pause_counter_tables(key.pid, jvm.counters, jvm.totals)) output.print(table);
  }
}

void CounterReport::check_source(const SessionOptions& options, const Session& session) const {
  if (!options.capture.counters.empty() && !session.is_live() && jvms_.empty())
    notify("this file has no counters: they are kept by `jvmscope record --counters`");
}

}  // namespace jvmscope::cli
