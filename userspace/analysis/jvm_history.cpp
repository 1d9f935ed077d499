#include "userspace/analysis/jvm_history.hpp"

namespace jvmscope::analysis {
namespace {

using records::MemoryPool;

constexpr size_t most_points = 10'000;
constexpr size_t most_flow_cells = 20'000;

ProfileQuery lock_query() {
  ProfileQuery query;
  query.event = "lock";
  return query;
}

}  // namespace

JvmHistory::JvmHistory(bool is_compared) : needs_totals_(is_compared), samples_(lock_query()) {
  flames.has_stable_names = is_compared;
  samples_.on_sample = std::bind_front(&JvmHistory::add_stack, this);
}

void JvmHistory::add(const records::Record& record) {
  const int64_t now_ns = clock.place(record);
  if (record.has_description()) {
    pid = record.process().pid();
    process = record.description();
    heap_flow_.set_collector(process.jvm().collector());
  } else if (record.has_sample()) {
    add_sample(now_ns, record.sample());
  } else if (record.has_pause()) {
    pauses.add(now_ns, record, process);
  } else if (record.has_placement()) {
    placement = record.placement();
  } else if (record.has_end()) {
    heap_flow_ = {};
    collected_ns_.reset();
  } else if (record.has_dictionary() || record.has_samples()) {
    sampled_ns_ = now_ns;
    samples_.add(record);
  }
  if (record.pause().has_collection() || record.has_concurrent()) add_collection(now_ns, record);
  statistics.add(record);
  needs_totals_ |= record.has_census();
  // Totals double the time that a report takes, and a census that has not begun in a minute is not coming.
  if (!needs_totals_ && Duration(now_ns) > std::chrono::minutes(1)) totals_.reset();
  if (totals_) totals_->add(record);
  if (pid == 0) return;  // A log has none of the rest.
  cards.add(record);
  pause_counters.add(record);
  if (const auto interval = activity_.add(record)) add_interval(now_ns, *interval);
}

void JvmHistory::add(const records::Loss& loss) {
  statistics.has_gaps |= loss.hides_pauses();
  records::Record record;
  *record.mutable_loss() = loss;
  if (totals_) totals_->add(record);
}

void JvmHistory::add_sample(int64_t now_ns, const records::ProcessSample& sample) {
  const auto add_if = [&](bool known, Gauge gauge, int64_t value) {
    if (known) gauges[gauge].add(now_ns, value);
  };
  for (const MemoryPool& pool : sample.pools()) {
    add_if(pool.kind() == MemoryPool::HEAP, heap_used, pool.used_bytes());
    add_if(pool.kind() == MemoryPool::HEAP && pool.has_committed_bytes(), heap_committed, pool.committed_bytes());
    add_if(pool.kind() == MemoryPool::METASPACE, metaspace, pool.used_bytes());
    add_if(pool.kind() == MemoryPool::CODE_CACHE, code_cache, pool.used_bytes());
  }
  add_if(sample.has_resident_bytes(), resident, sample.resident_bytes());
  add_if(sample.has_classes_loaded(), classes_loaded, sample.classes_loaded());
  add_if(sample.has_classes_unloaded(), classes_unloaded, sample.classes_unloaded());
}

void JvmHistory::add_heap(int64_t start_ns, int64_t end_ns, const records::Occupancy& before,
                          const records::Occupancy& after) {
  // Other points may lie within a concurrent cycle.
  const auto& used = gauges[heap_used].points();
  if (before.has_heap() && start_ns >= (used.empty() ? 0 : used.back().time_ns))
    gauges[heap_used].add(start_ns, before.heap());
  if (after.has_heap()) gauges[heap_used].add(end_ns, after.heap());
  if (after.has_heap_committed()) gauges[heap_committed].add(end_ns, after.heap_committed());
  if (after.has_metaspace() || after.has_permanent())
    gauges[metaspace].add(end_ns, after.metaspace() + after.permanent());
}

void JvmHistory::add_collection(int64_t now_ns, const records::Record& record) {
  const records::Collection& collection = record.pause().collection();
  const records::ConcurrentPhase& phase = record.concurrent();
  const records::Occupancy& after = record.has_pause() ? collection.after() : phase.after();
  const int64_t length_ns = record.has_pause() ? gc_time(record.pause()).count() : phase.duration_ns();
  add_heap(now_ns - std::clamp<int64_t>(length_ns, 0, now_ns), now_ns,
           record.has_pause() ? collection.before() : phase.before(), after);
  if (after.has_heap() && collection.scope() != records::Collection::CYCLE_STEP)
    gauges[heap_after_gc].add(now_ns, after.heap());

  const std::optional<int64_t> before = heap_flow_.allocated.bytes;
  if (record.has_pause()) {
    heap_flow_.add(Duration(now_ns), record.pause());
  } else {
    heap_flow_.add(Duration(now_ns), phase);
  }
  if (heap_flow_.allocated.bytes == before) return;
  if (const auto since_ns = std::exchange(collected_ns_, now_ns)) {
    flows.add({*since_ns, now_ns}, allocated_between_collections,
              {static_cast<double>(*heap_flow_.allocated.bytes - before.value_or(0)),
               static_cast<double>(now_ns - *since_ns)});
  }
}

void JvmHistory::add_interval(int64_t now_ns, const Interval& interval) {
  threads.add(now_ns, interval);
  const auto add_flow = [&](uint32_t key, double amount) {
    flows.add({std::max<int64_t>(now_ns - interval.length_ns, 0), now_ns}, key,
              {amount, static_cast<double>(interval.length_ns)});
  };
  if (interval.total.allocated_bytes)
    add_flow(allocated_by_threads, static_cast<double>(*interval.total.allocated_bytes));
  for (int counter = 0; counter < process.counters_size(); ++counter) {
    const auto count = interval.total.counts.of(counter).scaled();
    if (count && process.counters(counter).problem().empty()) add_flow(first_counter + counter, *count);
  }
}

void JvmHistory::add_stack(const std::string& event, int64_t age_ns, const Profile& profile, const Profile::Row& row) {
  pools_of_sampled_.resize(profile.threads.size(), SIZE_MAX);
  size_t& pool = pools_of_sampled_[row.thread];
  if (pool == SIZE_MAX) pool = threads.labels.index_of(profile.threads[row.thread]);
  flames.add(event, sampled_ns_ - std::clamp<int64_t>(age_ns, 0, sampled_ns_), profile, row,
             threads.labels.all()[pool].name);
}

void JvmHistory::finish(double share) {
  for (Curve& gauge : gauges)
    gauge.shrink(static_cast<size_t>(most_points * share) / (&gauge == &gauges[heap_used] ? 1 : 5));
  flows.shrink(static_cast<size_t>(most_flow_cells * share));
  pauses.finish(share);
  threads.finish(share);
  flames.finish(share);
  statistics.finish();
  if (totals_ && needs_totals_) totals = totals_->finish();
  locks = samples_.finish();
}

}  // namespace jvmscope::analysis
