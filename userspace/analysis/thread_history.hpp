// What each thread and each pool did over the time of a run, in bounded room.
#pragma once

#include <unordered_map>

#include "userspace/analysis/pool_labels.hpp"
#include "userspace/analysis/thread_activity.hpp"
#include "userspace/analysis/time_slots.hpp"

namespace jvmscope::analysis {

class ThreadHistory {
 public:
  /// The nanoseconds in each state, and then the bytes allocated.
  using Slots = TimeSlots<records::Microstate_ARRAYSIZE + 1>;

  struct Row {
    int32_t tid;  // 0 for the threads of a pool that came after there was no more room.
    std::string name;
    size_t pool;
    bool counts_bytes = false;
  };

  void add(int64_t end_ns, const Interval& interval);

  /// Keeps a `share` of what it would of a JVM alone.
  void finish(double share);

  PoolLabels labels;
  std::vector<Work> pool_totals;
  Slots by_pool{max_pool_cells};

  std::vector<Row> rows;
  Slots by_thread{max_thread_cells};

 private:
  static constexpr size_t max_pool_cells = 30'000;
  static constexpr size_t max_thread_cells = 40'000;

  struct Living {
    std::shared_ptr<const records::ThreadIdentity> identity;
    uint32_t row = 0;
  };

  uint32_t row_of(const ThreadInterval& thread);
  void fold_idlest_rows(size_t max_rows);

  std::unordered_map<int32_t, Living> living_;
};

}  // namespace jvmscope::analysis
