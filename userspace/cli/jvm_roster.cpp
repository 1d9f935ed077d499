#include "userspace/cli/jvm_roster.hpp"

#include "userspace/view/jvm_tables.hpp"

namespace jvmscope::cli {

const records::Process* JvmRoster::add(const records::Record& record, Output& output) {
  if (record.has_loss()) output.print(view::loss_table(record.loss()));
  const records::ProcessKey key(record.process());
  if (record.description().has_jvm()) {
    const records::Jvm& jvm = record.description().jvm();
    const auto [known, is_new] = jvms_.try_emplace(key);
    if (is_new || known->second.jvm().limitation() != jvm.limitation()) {
      output.print(view::jvm_heading(record.process().pid(), jvm));
    }
    known->second = record.description();
  }
  const auto found = jvms_.find(key);
  return found == jvms_.end() ? nullptr : &found->second;
}

}  // namespace jvmscope::cli
