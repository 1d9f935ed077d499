#include "userspace/cli/jvm_roster.hpp"

#include "userspace/view/jvm_tables.hpp"

namespace jvmscope::cli {

const records::Process* JvmRoster::add(const records::Record& record, Output& output) {
  if (record.has_loss()) output.print(view::loss_table(record.loss()));
  const records::ProcessKey key = key_of(record);
  if (record.description().has_jvm()) {
    const records::Jvm& jvm = record.description().jvm();
    const auto [known, is_new] = jvms_.try_emplace(key);
    const records::Jvm& before = known->second.jvm();
    if (is_new || before.limitation() != jvm.limitation() || (key.pid == 0 && before.collector() != jvm.collector())) {
      output.print(view::jvm_heading(record.process().pid(), jvm));
    }
    known->second = record.description();
  }
  const auto found = jvms_.find(key);
  return found == jvms_.end() ? nullptr : &found->second;
}

}  // namespace jvmscope::cli
