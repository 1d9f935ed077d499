#include "userspace/analysis/heap_flow.hpp"

#include <algorithm>
#include <array>

#include "userspace/analysis/pause_statistics.hpp"

namespace jvmscope::analysis {
namespace {

using records::Collection;
using records::MemoryPool;
using records::Occupancy;

constexpr int64_t largest_usual_region = int64_t{32} << 20;
constexpr int oldest_age = 32;

bool ends_old_marking(const records::Pause& pause) {
  const std::string& name = pause.collection().name();
  return (name == "Remark" || name.ends_with("Final Mark") || name.ends_with("Mark End")) &&
         !name.starts_with("Young") && !pause.operation().ends_with("Young");
}

bool eden_was_full(const Collection& collection) {
  const std::string& cause = collection.cause();
  return cause == "Allocation Failure" || cause == "G1 Evacuation Pause" || cause.empty() ||
         cause == "GCLocker Initiated GC" || cause == "Allocation Taxation";
}

}  // namespace

void Flow::merge(const Flow& other) {
  if (!other.bytes) return;
  add(*other.bytes);
  add_saturating(untimed_bytes, other.untimed_bytes);
  time += other.time;
  is_estimate |= other.is_estimate;
}

std::optional<double> Flow::per_second() const {
  if (!bytes || time <= Duration()) return {};
  return static_cast<double>(*bytes - untimed_bytes) / std::chrono::duration<double>(time).count();
}

void Floor::start_period() {
  if (lowest_) marks_.add(lowest_->second, lowest_->first);
  lowest_.reset();
  in_period_ = true;
}

void Floor::observe(Duration time, int64_t value) {
  if (in_period_ && (!lowest_ || value < lowest_->first)) lowest_ = {value, time};
}

void Floor::settle(Duration time, int64_t value) {
  marks_.add(time, value);
  lowest_.reset();
  in_period_ = false;
}

void HeapFlow::set_collector(std::string_view collector) {
  regional_ = collector == "G1";
}

void HeapFlow::add(Duration time, const records::Pause& pause) {
  const Collection& collection = pause.collection();
  const Occupancy& before = collection.before();
  const Occupancy& after = collection.after();
  const bool full = collection.scope() == Collection::FULL;
  const bool step = collection.scope() == Collection::CYCLE_STEP;
  const bool starts_marking = collection.name() == "Initial Mark" || collection.name() == "Young (Concurrent Start)";
  if (starts_marking) promoted_before_marking_ = promoted.bytes;
  if (step && ends_old_marking(pause)) {
    promoted_before_cycle_ = std::exchange(promoted_before_marking_, std::nullopt).value_or(promoted.bytes.value_or(0));
    live.start_period();
    classes.start_period();
  }
  if (full) classes.start_period();
  note_sizes(time, after, full);
  if (!before.has_heap() || !after.has_heap()) return;
  heap.add(time, before.heap());
  heap.add(time, after.heap());
  most_humongous = std::max(most_humongous, before.humongous());

  // A step of a cycle sees the heap as the application left it, unless it has a young collection inside.
  if (step && !(after.has_young() && after.young() < before.young()) && !collection.has_allocated_bytes()) {
    add_saturating(freed_since_baseline_, std::max<int64_t>(before.heap() - after.heap(), 0));
    return;
  }
  if (collection.scope() == Collection::YOUNG) {
    const int64_t promoted_bytes = count_promotion(collection);
    note_tenuring(collection, promoted_bytes);
    if (baseline_ && eden_was_full(collection)) note_young_cycle(time, pause, promoted_bytes);
  } else {
    // What a mixed collection frees hides some of what it promotes. The rest still counts.
    if (collection.scope() == Collection::MIXED || collection.has_promoted_bytes()) count_promotion(collection);
    last_ages_.clear();
  }
  count_allocation(time, before, after,
                   collection.has_allocated_bytes() ? std::optional(collection.allocated_bytes()) : std::nullopt);

  if (full) return live.settle(time, after.heap());
  // A cycle takes all that is promoted after its start for alive, without looking.
  live.observe(time, std::max(after.heap() - (promoted.bytes.value_or(0) - promoted_before_cycle_), after.young()));
}

void HeapFlow::add(Duration time, const records::ConcurrentPhase& phase) {
  const Occupancy& before = phase.before();
  const Occupancy& after = phase.after();
  if (!before.has_heap() || !after.has_heap()) return;
  if (phase.cycle() == Collection::FULL) classes.start_period();
  note_sizes(time, after, false);
  heap.add(time, before.heap());
  heap.add(time, after.heap());
  if (phase.has_promoted_bytes()) promoted.add(phase.promoted_bytes());

  // These collectors count whole pages or regions, and their own copies of objects too.
  allocated.is_estimate = true;
  if (phase.has_reclaimed_bytes()) {
    // What is in the heap now was there before or has been allocated since, less what was reclaimed.
    const int64_t start = baseline_ ? baseline_->heap : before.heap();
    if (!baseline_) baseline_ = {time, start, {}};
    count_allocation(time, before, after, after.heap() - start + phase.reclaimed_bytes());
  } else {
    if (baseline_) allocated.add(std::max<int64_t>(after.heap() - before.heap(), 0));
    count_allocation(time, before, after, {});
  }

  if (phase.cycle() == Collection::FULL) {
    live.settle(time, phase.has_live_bytes() ? phase.live_bytes() : after.heap());
  } else {
    live.observe(time, after.heap());
  }
}

void HeapFlow::add(Duration time, const records::ProcessSample& sample) {
  if (sample.has_heap_max_bytes()) max_bytes = sample.heap_max_bytes();
  if (sample.has_classes_loaded()) classes_loaded = sample.classes_loaded();
  if (sample.has_classes_unloaded()) classes_unloaded = sample.classes_unloaded();
  std::array<const MemoryPool*, MemoryPool::Kind_ARRAYSIZE> pools{};
  for (const MemoryPool& pool : sample.pools()) {
    if (pool.has_used_bytes() && MemoryPool::Kind_IsValid(pool.kind())) pools[pool.kind()] = &pool;
  }
  if (const MemoryPool* metaspace = pools[MemoryPool::METASPACE])
    classes.observe(time, *(classes_bytes = metaspace->used_bytes()));
  if (const MemoryPool* survivor = pools[MemoryPool::SURVIVOR]; survivor != nullptr && !regional_)
    survivor_capacity_ = survivor->committed_bytes();
  if (const MemoryPool* old = pools[MemoryPool::OLD]; old != nullptr && !regional_)
    old_capacity = old->committed_bytes();

  const MemoryPool* whole = pools[MemoryPool::HEAP];
  if (baseline_ || whole == nullptr) return;
  baseline_ = {time, whole->used_bytes(), {}};
  if (const MemoryPool* old = pools[MemoryPool::OLD]) baseline_->young = whole->used_bytes() - old->used_bytes();
}

void HeapFlow::finish() {
  classes.start_period();
  // The last cycle may not have freed its garbage yet, so it counts only for want of any other.
  if (live.marks().count() == 0) live.start_period();
}

void HeapFlow::count_allocation(Duration time, const Occupancy& before, const Occupancy& after,
                                std::optional<int64_t> counted) {
  if (baseline_) {
    int64_t bytes = before.heap() - baseline_->heap + freed_since_baseline_;
    if (counted) {
      bytes = *counted;
    } else if (baseline_->young && before.has_young() && !regional_) {
      // A concurrent sweep shrinks the old generation meanwhile. If it grew, large objects were allocated there.
      bytes = std::max(bytes, before.young() - *baseline_->young);
    } else if (bytes < 0) {
      allocated.is_estimate = true;
      bytes = 0;
    }
    allocated.add(bytes);
  }
  if (std::exchange(has_collected_, true)) {
    promoted.time = allocated.time += time - baseline_->time;
  } else {
    allocated.untimed_bytes = allocated.bytes.value_or(0);
    promoted.untimed_bytes = promoted.bytes.value_or(0);
  }
  baseline_ = {time, after.heap(), {}};
  if (after.has_young()) baseline_->young = after.young();
  freed_since_baseline_ = 0;
}

int64_t HeapFlow::count_promotion(const Collection& collection) {
  const Occupancy& before = collection.before();
  const Occupancy& after = collection.after();
  const bool has_old = before.has_old() && after.has_old();
  const int64_t old_before = before.old() - before.humongous();
  const int64_t old_after = after.old() - after.humongous();
  if (has_old) {
    if (!first_old_) first_old_ = old_before;
    old_growth = old_after - *first_old_;
  }
  if (!has_old && !collection.has_promoted_bytes()) return 0;

  const int64_t growth = old_after - old_before;
  const int64_t rounding = std::clamp(after.heap_committed() / 1024, int64_t{1} << 20, largest_usual_region);
  if (collection.has_promoted_bytes()) {
    last_promoted_ = collection.promoted_bytes();
  } else if (growth < -rounding && !regional_) {
    // A live capture of CMS learns what a sweep has freed only with the next collection, and cannot tell the two apart.
    promoted.is_estimate = true;
  } else {
    // Rounding in the log makes the old generation seem to shrink a little, which the next collection makes up for.
    // A larger fall is humongous objects that were freed, and hides what was promoted.
    last_promoted_ = std::max<int64_t>(growth + promotion_debt_, 0);
    promotion_debt_ = std::clamp<int64_t>(growth + promotion_debt_, -rounding, 0);
  }
  promoted.add(last_promoted_);
  return last_promoted_;
}

void HeapFlow::note_young_cycle(Duration time, const records::Pause& pause, int64_t promoted_bytes) {
  const Collection& collection = pause.collection();
  // The first interval of a run holds the JVM's start, or only the part since a capture began.
  if (!has_collected_) return;
  const Duration stop = std::max(gc_time(pause), pause.has_total_ns() ? Duration(pause.total_ns()) : Duration());
  const auto stop_ns = static_cast<double>(stop.count());
  ++young.count;
  young.interval_ns += static_cast<double>((time - baseline_->time).count());
  young.stop_ns += stop_ns;
  young.longest_stop = std::max(young.longest_stop, stop);
  if (!collection.before().has_young() || !baseline_->young) return;

  const auto copied = static_cast<double>(collection.after().young() + promoted_bytes);
  ++young.sized;
  young.eden += static_cast<double>(collection.before().young() - *baseline_->young);
  young.young_before += static_cast<double>(collection.before().young());
  young.young_committed += static_cast<double>(collection.after().young_committed());
  young.survived += static_cast<double>(collection.after().young());
  young.promoted += static_cast<double>(promoted_bytes);

  young.first_time_survivors += collection.tenuring().age_bytes_size() > 0 && !last_overflowed_
                                    ? static_cast<double>(collection.tenuring().age_bytes(0))
                                    : copied;
  young.sized_stop_ns += stop_ns;
  young.stop_squared += stop_ns * stop_ns;
  young.copied_squared += copied * copied;
  young.copied_times_stop += copied * stop_ns;
}

void HeapFlow::note_tenuring(const Collection& collection, int64_t promoted_bytes) {
  const Occupancy& before = collection.before();
  const Occupancy& after = collection.after();
  // Without its capacity, a survivor space shows that it was full when the young generation is full at the next
  // collection.
  std::optional<bool> full;
  if (const int64_t capacity = after.has_survivor_committed() ? after.survivor_committed() : survivor_capacity_;
      capacity > 0) {
    full = after.young() >= capacity - capacity / 20;
  } else if (after.young_committed() > 0 && !collection.has_promoted_bytes()) {
    full = before.young() >= after.young_committed() - after.young_committed() / 200 && after.young() > 0;
  }
  last_overflowed_ = full.value_or(false) && promoted_bytes > 0;
  if (full) ++tenuring.collections;
  if (last_overflowed_) {
    ++tenuring.overflows;
    add_saturating(tenuring.promoted_in_overflows, promoted_bytes);
  }

  const records::Tenuring& table = collection.tenuring();
  if (table.has_threshold()) {
    ++tenuring.thresholds;
    tenuring.threshold_sum += table.threshold();
    if (table.has_max_threshold()) tenuring.max_threshold = table.max_threshold();
    if (table.threshold() < table.max_threshold()) ++tenuring.lowered;
  }
  const auto ages = static_cast<size_t>(std::min(table.age_bytes_size(), oldest_age));
  if (ages == 0) return last_ages_.clear();
  ++tenuring.tables;
  if (tenuring.ages.size() < ages) tenuring.ages.resize(ages);
  for (size_t age = 0; age < ages; ++age) {
    const auto bytes = static_cast<double>(table.age_bytes(static_cast<int>(age)));
    tenuring.ages[age].bytes += bytes;
    // An age that the table lacks may have died or been promoted, so only those that it has are compared.
    if (age > 0 && age <= last_ages_.size()) {
      tenuring.ages[age - 1].candidates += static_cast<double>(last_ages_[age - 1]);
      tenuring.ages[age - 1].survivors += bytes;
    }
  }
  last_ages_.assign(table.age_bytes().begin(), table.age_bytes().begin() + static_cast<ptrdiff_t>(ages));
}

void HeapFlow::note_sizes(Duration time, const Occupancy& after, bool full) {
  if (after.has_metaspace() || after.has_permanent()) {
    has_permanent_generation = after.has_permanent();
    classes.observe(time, *(classes_bytes = after.has_permanent() ? after.permanent() : after.metaspace()));
  }
  if (!after.has_heap_committed()) return;
  const int64_t size = *(committed = after.heap_committed());
  if (after.has_young_committed()) old_capacity = size - after.young_committed();
  resizing.smallest = std::min(resizing.smallest, size);
  resizing.largest = std::max(resizing.largest, size);
  if (!resized_to_) resized_to_ = size;
  if (std::abs(size - *resized_to_) < *resized_to_ / 10 + 1) return;
  ++(size > *resized_to_ ? resizing.grown : resizing.shrunk);
  if (full && size > *resized_to_) ++resizing.grown_by_full;
  resized_to_ = size;
}

}  // namespace jvmscope::analysis
