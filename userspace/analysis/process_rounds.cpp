#include "userspace/analysis/process_rounds.hpp"

namespace jvmscope::analysis {

void ProcessRounds::add(const records::Record& record) {
  if (!record.has_process()) return;
  const records::ProcessKey key(record.process());
  if (record.has_end()) {
    processes_.erase(key);
  } else if (auto interval = processes_[key].add(record); interval && interval->gauges.has_cpu_ns()) {
    round_.push_back(*std::move(interval));
  }
}

}  // namespace jvmscope::analysis
