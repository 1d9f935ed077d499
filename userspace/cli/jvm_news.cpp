#include "userspace/cli/jvm_news.hpp"

#include "userspace/cli/output.hpp"
#include "userspace/view/jvm_tables.hpp"

namespace jvmscope::cli {

void JvmNews::add(const records::Record& record) {
  const records::ProcessKey key(record.process());
  if (record.end().exited() && jvms_.erase(key) > 0) notify(fmt::format("JVM {} has exited", key.pid));
  const records::Process& process = record.description();
  if (!process.has_jvm() || !jvms_.insert(key).second) return;
  notify(verb_ + " " + render::format_line(view::jvm_heading(key.pid, process.jvm()), 0));
  if (!process.jvm().limitation().empty()) notify(process.jvm().limitation());
}

}  // namespace jvmscope::cli
