#include "userspace/analysis/pause_totals.hpp"

#include <algorithm>

namespace jvmscope::analysis {

void PauseTotals::add(const records::Pause& pause) {
  ++safepoints;
  stopped_ns += pause.total_ns();
  if (!pause.has_collection()) return;

  const records::Collection& collection = pause.collection();
  ++pauses;
  total_pause_ns += collection.gc_ns();
  max_pause_ns = std::max(max_pause_ns.value_or(0), collection.gc_ns());

  const records::Occupancy& before = collection.before();
  const records::Occupancy& after = collection.after();
  if (!before.has_old() || !after.has_old()) return;
  if (heap_after_last_) {
    allocated_bytes = allocated_bytes.value_or(0) + std::max<int64_t>(before.heap() - *heap_after_last_, 0);
  }
  heap_after_last_ = after.heap();
  if (collection.scope() == records::Collection::YOUNG) {
    promoted_bytes = promoted_bytes.value_or(0) + std::max<int64_t>(after.old() - before.old(), 0);
  }
}

}  // namespace jvmscope::analysis
