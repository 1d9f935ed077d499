// The processes whose ProcessEnd is still to come. After the last record of a whole recording there is none.
#pragma once

#include <set>

#include "userspace/records/damage.hpp"
#include "userspace/records/source.hpp"

namespace jvmscope::records {

class OpenProcesses {
 public:
  void add(const Record& record) {
    if (record.description().awaits_end()) keys_.emplace(record.process());
    if (record.has_end()) keys_.erase(ProcessKey(record.process()));
    if (is_damage(record.loss())) keys_.clear();  // Their ends may lie in it, and it is a loss already.
  }

  int64_t count() const { return std::ssize(keys_); }

  void end_all(int64_t time_ns, const Sink& sink) {
    Record record;
    record.set_time_ns(time_ns);
    record.mutable_end();
    for (const ProcessKey key : std::exchange(keys_, {})) {
      record.mutable_process()->set_pid(key.pid);
      record.mutable_process()->set_start_ns(key.start_ns);
      sink(record);
    }
  }

 private:
  std::set<ProcessKey> keys_;
};

}  // namespace jvmscope::records
