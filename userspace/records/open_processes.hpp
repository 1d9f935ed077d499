// The processes that have had records and no ProcessEnd yet. After the last record of a whole recording there is none.
#pragma once

#include <set>

#include "userspace/records/damage.hpp"
#include "userspace/records/source.hpp"

namespace jvmscope::records {

class OpenProcesses {
 public:
  void add(const Record& record) {
    if (is_damage(record.loss())) {
      keys_.clear();  // Their ends may lie in it, and it is a loss already.
    } else if (record.has_end()) {
      keys_.erase(ProcessKey(record.process()));
    } else if (record.has_process() && !record.has_loss()) {
      keys_.emplace(record.process());
    }
  }

  std::set<ProcessKey> take() { return std::exchange(keys_, {}); }

 private:
  std::set<ProcessKey> keys_;
};

}  // namespace jvmscope::records
