// When to count the dirty cards of a running JVM.
//
// The count that matters is the one as a pause begins, but counting inside the pause would lengthen it. So they are
// counted as eden nears its end. That also pulls the table into the cache just before the collector wants it, which is
// why most pauses are left alone.
#pragma once

#include <optional>

#include "userspace/base/ids.hpp"

namespace jvmscope::capture {

class CountSchedule {
 public:
  /// What a look at the JVM found.
  struct Glance {
    Duration time;
    int64_t collections;
    std::optional<double> eden_share;
  };

  /// Whether to count now.
  bool is_due(const Glance& glance);

  /// After the last glance a count was made, or broken off, at this cost in CPU time.
  void counted(Duration cost, bool whole);

  /// How long to sleep before the next glance.
  Duration rest(Duration time) const;

 private:
  std::optional<Glance> last_;
  std::optional<Duration> collected_;  // When a collection was last noticed.
  std::optional<Duration> period_;     // Between collections.

  Duration cost_{};
  Duration affordable_{};  // From when another count is within the budget.
  std::optional<Glance> last_count_;
};

}  // namespace jvmscope::capture
