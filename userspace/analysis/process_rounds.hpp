// The intervals of many processes, gathered into rounds: those that ended at the same moment.
#pragma once

#include "userspace/analysis/thread_activity.hpp"
#include "userspace/records/source.hpp"

namespace jvmscope::analysis {

class ProcessRounds {
 public:
  void add(const records::Record& record);

  /// The intervals of living processes that have ended since the last call.
  std::vector<Interval> take_round() { return std::exchange(round_, {}); }

 private:
  std::map<records::ProcessKey, ThreadActivity> processes_;
  std::vector<Interval> round_;
};

}  // namespace jvmscope::analysis
