#include "userspace/analysis/host_totals.hpp"

#include "userspace/analysis/pause_statistics.hpp"

namespace jvmscope::analysis {

void Histogram::add(int64_t ns) {
  for (size_t i = 0; i < bounds_ms.size(); ++i) at_most[i] += ns <= bounds_ms[i] * 1'000'000 ? 1 : 0;
  ++count;
  total_ns += ns;
}

void JvmTotals::add(const records::Record& record) {
  if (record.has_description()) {
    process = record.description();
  } else if (record.has_sample()) {
    gauges = record.sample();
    if (unfinished_since_ns_) unfinished_pause_ns = record.time_ns() - *unfinished_since_ns_;
  } else if (record.has_pause_so_far()) {
    unfinished_pause_ns = record.pause_so_far().total_ns();
    unfinished_since_ns_ = record.time_ns() - unfinished_pause_ns;
  } else if (record.has_pause()) {
    add_pause(record);
  } else if (record.has_stall()) {
    stalls.add(record.stall().duration_ns());
  }
  if (const auto interval = activity_.add(record)) add(*interval);
}

void JvmTotals::add_pause(const records::Record& record) {
  const records::Pause& pause = record.pause();
  unfinished_pause_ns = 0;
  unfinished_since_ns_.reset();
  const auto explanation = explain(record, process);
  if (const auto stopped = stop_time(pause)) {
    pauses[explanation ? std::optional(explanation->verdict) : std::nullopt].add(stopped->count());
  }
  if (pause.has_reach_ns()) reaches.add(pause.reach_ns());
  if (!pause.has_collection()) return;
  const records::Collection& collection = pause.collection();
  collections[collection.scope()].add(gc_time(pause).count());
  if (collection.scope() != records::Collection::CYCLE_STEP && collection.after().has_heap()) {
    heap_after_collection = collection.after().heap();
  }
}

void JvmTotals::add(const Interval& interval) {
  for (PoolTotal& pool : pools) pool.threads = 0;
  for (const ThreadInterval& thread : interval.threads) {
    const size_t index = labels.index_of(*thread.identity);
    pools.resize(labels.all().size());
    pools[index].work += thread.work;
    pools[index].threads += thread.exited ? 0 : 1;
  }
}

void HostTotals::add(const records::Record& record) {
  if (record.has_loss()) {
    losses[record.loss().what()] += record.loss().count();
  } else if (record.has_end()) {
    jvms.erase(records::ProcessKey(record.process()));
  } else {
    jvms[records::ProcessKey(record.process())].add(record);
  }
}

}  // namespace jvmscope::analysis
