#include "userspace/analysis/run_totals.hpp"

#include <algorithm>

namespace jvmscope::analysis {
namespace {

/// At least 1. A concurrent cycle has several pauses or none. ZGC logs each cycle, and Shenandoah's go by their most
/// frequent pause.
int64_t count_collections(const PauseStatistics& pauses) {
  int64_t whole = 0;
  int64_t cycles = 0;
  for (const Kind& kind : pauses.collections.all()) {
    if (kind.scope != records::Collection::CYCLE_STEP) whole += kind.count();
    cycles = std::max(cycles, kind.count());
  }
  for (const Kind& kind : pauses.concurrent.all()) {
    if (kind.scope != records::Collection::UNKNOWN_SCOPE) whole += kind.count();
  }
  return std::max({whole, cycles, int64_t{1}});
}

}  // namespace

void RunTotalsBuilder::add(const records::Record& record) {
  allocations_.add(record);
  collections_.add(record);
  if (record.process().pid() == 0) return;
  const auto interval = activity_[records::ProcessKey(record.process())].add(record);
  if (!interval) return;
  add_saturating(totals_.cpu_ns.emplace(totals_.cpu_ns.value_or(0)), interval->total.states.cpu());
  add_saturating(totals_.lock_ns.emplace(totals_.lock_ns.value_or(0)), interval->total.states[records::LOCK]);
}

RunTotals RunTotalsBuilder::finish() {
  Allocations& allocations = totals_.allocations = allocations_.finish();
  collections_.finish();
  if (!allocations.bytes && collections_.allocated.bytes) {
    allocations.basis = Allocations::Basis::totals;
    allocations.bytes = collections_.allocated.bytes;
    // A log knows nothing of what was allocated after its last collection.
    allocations.error_bytes = *allocations.bytes / count_collections(collections_.pauses);
  }
  if (collections_.pauses_are_missing()) return std::move(totals_);

  const Distribution pauses = collections_.pauses.collections.sum();
  totals_.pauses = pauses.count();
  totals_.pause_ns = pauses.total().count();
  totals_.longest_pause_ns = pauses.max().count();
  return std::move(totals_);
}

}  // namespace jvmscope::analysis
