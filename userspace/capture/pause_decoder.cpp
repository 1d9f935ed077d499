#include "userspace/capture/pause_decoder.hpp"

#include <algorithm>

#include "userspace/base/text.hpp"

namespace jvmscope::capture {
namespace {

using symbolizer::Address;
using symbolizer::CollectorPause;
using symbolizer::Gauge;

constexpr std::string_view no_cause = "No GC";

int64_t between(uint64_t from_ns, uint64_t to_ns) {
  return static_cast<int64_t>(to_ns - from_ns);
}

records::Collection::Scope to_record(CollectorPause::Scope scope) {
  using records::Collection;
  constexpr std::array scopes{Collection::UNKNOWN_SCOPE, Collection::YOUNG, Collection::FULL, Collection::CYCLE_STEP};
  return scopes.at(static_cast<size_t>(scope));
}

/// The watched words of one moment, as a memory that gauges can read.
class Words final : public symbolizer::Memory {
 public:
  Words(std::span<const Address> addresses, const watched_words& words) : addresses_(addresses), words_(words) {}

  Result<> read_bytes(Address address, std::span<std::byte> bytes) const override {
    const size_t index = std::ranges::find(addresses_, address) - addresses_.begin();
    if (index == addresses_.size() || (words_.mask >> index & 1) == 0 || bytes.size() > sizeof(uint64_t))
      return fail("not copied");
    std::memcpy(bytes.data(), &words_.values[index], bytes.size());
    return {};
  }

 private:
  std::span<const Address> addresses_;
  watched_words words_;
};

}  // namespace

class PauseDecoder::Change {
 public:
  Words before;
  Words after;

  std::optional<int64_t> rise(const Gauge& gauge) const {
    const auto from = gauge.read(before);
    const auto to = gauge.read(after);
    return from && to ? std::optional(*to - *from) : std::nullopt;
  }

  bool rose(const Gauge& gauge) const { return rise(gauge) > 0; }
};

bool PauseDecoder::watch(const symbolizer::Hotspot& jvm, const symbolizer::Memory& memory, jvm_context& context) {
  stops_the_world_ = !jvm.objects().layout().moves_concurrently;
  sizes_are_prompt_ = stops_the_world_ && jvm.collector() != symbolizer::Collector::cms;
  heap_ = jvm.heap();
  counters_ = symbolizer::find_gc_counters(jvm);

  std::vector<Gauge> gauges{heap_.collections,
                            heap_.whole.used,
                            heap_.old.used,
                            heap_.whole.committed,
                            counters_.pauses,
                            counters_.pause_ns,
                            counters_.last_promoted_bytes};
  if (counted_) gauges.insert(gauges.begin(), {counters_.safepoints, counters_.reach_ns, counters_.stopped_ns});
  for (const Gauge& gauge : gauges) {
    for (const Gauge::Term& term : gauge.terms()) {
      const bool is_new = std::ranges::find(watched_, term.address) == watched_.end();
      if (is_new && watched_.size() < MAX_WATCHED_WORDS) watched_.push_back(term.address);
    }
  }
  context.late_used_address = heap_.late_used.value;
  context.cause_address = counters_.cause.value;
  context.last_cause_address = counters_.last_cause.value;
  std::ranges::transform(watched_, context.watched, &Address::value);
  if (!counted_) return true;

  for (size_t i = 0; i < watched_.size(); ++i) {
    const auto word = memory.read<uint64_t>(watched_[i]);
    previous_.values[i] = word.value_or(0);
    previous_.mask |= uint64_t{word.has_value()} << i;
  }
  context.safepoint_time = Gauge::word(counters_.rises_at_safepoint_end).read(Words(watched_, previous_)).value_or(0);
  context.safepoint_time_address = counters_.rises_at_safepoint_end.value;
  return static_cast<bool>(counters_.rises_at_safepoint_end);
}

std::string_view PauseDecoder::operation_name(const vm_operation& operation) const {
  return operation.name[0] != '\0' ? text_of(operation.name) : operations_.find({operation.id});
}

void PauseDecoder::decode(const safepoint_event& event, records::Pause& pause) {
  const Change change{{watched_, counted_ ? previous_ : event.before}, {watched_, event.after}};
  previous_ = event.after;
  if (counted_) {
    decode_counted_times(change, pause);
  } else {
    decode_times(event, pause);
  }
  if (counted_ || event.operations_end_ns != 0) decode_collection(event, change, pause);
}

void PauseDecoder::decode_times(const safepoint_event& event, records::Pause& pause) const {
  if (pass_durations_ && event.synchronized_ns != 0) {
    pause.set_reach_ns(static_cast<int64_t>(event.synchronized_argument));
    pause.set_total_ns(static_cast<int64_t>(event.synchronized_argument + event.end_argument));
  } else {
    if (event.reached_ns != 0) pause.set_reach_ns(between(event.begin_ns, event.reached_ns));
    pause.set_total_ns(between(event.begin_ns, event.end_ns));
  }
  if (event.operations_end_ns != 0) {
    pause.set_waking_ns(std::max<int64_t>(pause.total_ns() - between(event.begin_ns, event.operations_end_ns), 0));
  }
  // Up to JDK 14 the periodic safepoint for housekeeping ran no operation. Later releases have this name for it.
  pause.set_operation(event.operation_count == 0 ? "Cleanup" : valid_utf8(operation_name(event.operations[0])));
}

void PauseDecoder::decode_counted_times(const Change& change, records::Pause& pause) {
  if (const auto total = change.rise(counters_.stopped_ns)) pause.set_total_ns(*total);
  if (const auto reach = change.rise(counters_.reach_ns)) pause.set_reach_ns(std::min(*reach, pause.total_ns()));
  // The count includes the next safepoint if that has already begun.
  unreported_ = std::max<int64_t>(unreported_ + change.rise(counters_.safepoints).value_or(1) - 1, 0);
  if (unreported_ > 1) merged_ += std::exchange(unreported_, 1) - 1;
}

void PauseDecoder::decode_collection(const safepoint_event& event, const Change& change, records::Pause& pause) const {
  symbolizer::CollectionCounts counts;
  if (stops_the_world_ && change.rise(heap_.collections)) counts.any = change.rose(heap_.collections);
  counts.young = change.rose(counters_.young_collections);
  counts.full = change.rose(counters_.full_collections);
  counts.timed = change.rose(counters_.pauses);

  std::vector<std::string_view> names;
  for (const vm_operation& operation : std::span(event.operations).first(event.operation_count)) {
    names.push_back(operation_name(operation));
  }
  const auto kind = symbolizer::classify_pause(names, counts);
  if (!kind) return;

  pause.set_operation(valid_utf8(kind->operation));
  records::Collection& collection = *pause.mutable_collection();
  collection.set_scope(to_record(kind->scope));
  collection.set_name(std::string(kind->name));

  // A collector that stops the world has reset its cause by now, and one in a concurrent cycle has not. The cycle of a
  // collector that does both has no cause of its own.
  const std::string_view cause = stops_the_world_ ? text_of(event.last_cause) : text_of(event.cause);
  const bool stale = stops_the_world_ && kind->scope == CollectorPause::Scope::cycle_step;
  if (!stale && cause != no_cause) collection.set_cause(valid_utf8(cause));

  // The collectors time themselves over nearly the same scope as the log does. The operation is a little longer.
  const int64_t operations_ns =
      counted_ ? pause.total_ns() - pause.reach_ns() : between(event.operations_begin_ns, event.operations_end_ns);
  // But G1 prepares a full collection outside its own timer, and inside the log's.
  const int64_t timed_ns = counts.full && heap_.late_used ? 0 : change.rise(counters_.pause_ns).value_or(0);
  collection.set_gc_ns(timed_ns > 0 ? std::min(timed_ns, operations_ns) : operations_ns);

  // Parallel goes on from a young collection to a full one, after which the old generation shows nothing of the first.
  const auto promoted = counts.young && counts.full ? counters_.last_promoted_bytes.read(change.after) : std::nullopt;
  if (promoted > 0) collection.set_promoted_bytes(*promoted);

  if (counted_) return;  // Its words were read while the application was allocating.
  records::Occupancy& before = *collection.mutable_before();
  decode_occupancy(change.before, before);
  // The operation ends with the allocation that did not fit, which may be most of the heap.
  const bool exact = event.has_collected != 0 && sizes_are_prompt_;
  decode_occupancy(exact ? Words(watched_, event.collected) : change.after, *collection.mutable_after());
  const auto late_used = static_cast<int64_t>(event.late_used_bytes);
  if (before.has_heap() && late_used > before.heap()) {
    if (before.has_young()) before.set_young(before.young() + late_used - before.heap());
    before.set_heap(late_used);
  }
}

void PauseDecoder::decode_occupancy(const symbolizer::Memory& words, records::Occupancy& occupancy) const {
  if (const auto committed = heap_.whole.committed.read(words)) occupancy.set_heap_committed(*committed);
  const auto used = heap_.whole.used.read(words);
  const auto old = heap_.old.used.read(words);
  if (used) occupancy.set_heap(*used);
  if (old) occupancy.set_old(std::min(*old, used.value_or(*old)));
  if (used && old) occupancy.set_young(*used - occupancy.old());
}

}  // namespace jvmscope::capture
