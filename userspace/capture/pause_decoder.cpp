#include "userspace/capture/pause_decoder.hpp"

#include <algorithm>

#include "userspace/base/text.hpp"

namespace jvmscope::capture {
namespace {

using symbolizer::Address;
using symbolizer::CollectorPause;
using symbolizer::Gauge;

constexpr std::string_view no_cause = "No GC";

template <size_t Size>
std::string_view text_of(const char (&bytes)[Size]) {
  return {bytes, strnlen(bytes, Size)};
}

int64_t between(uint64_t from_ns, uint64_t to_ns) {
  return static_cast<int64_t>(to_ns - from_ns);
}

records::Collection::Scope to_record(CollectorPause::Scope scope) {
  using records::Collection;
  constexpr std::array scopes{Collection::UNKNOWN_SCOPE, Collection::YOUNG, Collection::FULL, Collection::CYCLE_STEP};
  return scopes.at(static_cast<size_t>(scope));
}

}  // namespace

/// The watched words of one moment, as a memory that gauges can read.
class PauseDecoder::Words final : public symbolizer::Memory {
 public:
  Words(std::span<const Address> addresses, const __u64* values, uint32_t mask)
      : addresses_(addresses), values_(values), mask_(mask) {}

  Result<> read_bytes(Address address, std::span<std::byte> bytes) const override {
    const size_t index = std::ranges::find(addresses_, address) - addresses_.begin();
    if (index == addresses_.size() || (mask_ >> index & 1) == 0 || bytes.size() > sizeof *values_)
      return fail("not copied");
    std::memcpy(bytes.data(), &values_[index], bytes.size());
    return {};
  }

 private:
  std::span<const Address> addresses_;
  const __u64* values_;
  uint32_t mask_;
};

void PauseDecoder::watch(const symbolizer::Hotspot& jvm, jvm_context& context) {
  const auto add = [this](const Gauge& gauge) {
    for (const Gauge::Term& term : gauge.terms()) {
      const bool is_new = std::ranges::find(watched_, term.address) == watched_.end();
      if (is_new && watched_.size() < MAX_WATCHED_WORDS) watched_.push_back(term.address);
    }
  };
  stops_the_world_ = !jvm.objects().layout().moves_concurrently;
  heap_ = jvm.heap();
  for (const Gauge* gauge : {&heap_.collections, &heap_.whole.used, &heap_.old.used, &heap_.whole.committed})
    add(*gauge);
  for (size_t i = 0; i < collectors_.size() && stops_the_world_; ++i) {
    const auto counter = [&](std::string_view name) {
      return Gauge::word(jvm.counters().find(fmt::format("sun.gc.collector.{}.{}", i, name)));
    };
    collectors_[i] = {counter("invocations"), counter("time")};
    add(collectors_[i].invocations);
    add(collectors_[i].time_ns);
  }

  add(last_promoted_ = Gauge::word(jvm.counters().find("sun.gc.policy.promoted")));

  context.peak_address = heap_.late_used.value;
  context.cause_address = jvm.counters().find("sun.gc.cause").value;
  context.last_cause_address = jvm.counters().find("sun.gc.lastCause").value;
  std::ranges::transform(watched_, context.watched, &Address::value);
}

std::string_view PauseDecoder::operation_name(const vm_operation& operation) const {
  return operation.name[0] != '\0' ? text_of(operation.name) : operations_.find({operation.id});
}

void PauseDecoder::decode(const safepoint_event& event, records::Pause& pause) const {
  if (probes_pass_durations_ && event.synchronized_ns != 0) {
    pause.set_reach_ns(static_cast<int64_t>(event.synchronized_argument));
    pause.set_total_ns(static_cast<int64_t>(event.synchronized_argument + event.end_argument));
  } else {
    // Without symbols, the first sign that every thread has stopped is the start of the operation.
    const uint64_t reached_ns = event.synchronized_ns != 0 ? event.synchronized_ns : event.operations_begin_ns;
    if (reached_ns != 0) pause.set_reach_ns(between(event.begin_ns, reached_ns));
    pause.set_total_ns(between(event.begin_ns, event.end_ns));
  }
  // Up to JDK 14 the periodic safepoint for housekeeping ran no operation. Later releases have this name for it.
  pause.set_operation(event.operation_count == 0 ? "Cleanup" : valid_utf8(operation_name(event.operations[0])));
  if (event.operations_end_ns != 0) decode_collection(event, pause);
}

void PauseDecoder::decode_collection(const safepoint_event& event, records::Pause& pause) const {
  const Words before(watched_, event.before, event.before_mask);
  const Words after(watched_, event.after, event.after_mask);
  const auto rise = [&](const Gauge& gauge) -> std::optional<int64_t> {
    const auto from = gauge.read(before);
    const auto to = gauge.read(after);
    return from && to ? std::optional(*to - *from) : std::nullopt;
  };
  const auto rose = [&](const Gauge& gauge) { return rise(gauge).value_or(0) > 0; };

  symbolizer::CollectionCounts counts;
  if (stops_the_world_ && rise(heap_.collections)) counts.any = rose(heap_.collections);
  counts.young = rose(collectors_[0].invocations);
  counts.full = rose(collectors_[1].invocations);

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

  // The collectors time themselves over nearly the same scope as the log does.
  int64_t counted_ns = 0;
  for (const CollectorCounters& collector : collectors_) counted_ns += rise(collector.time_ns).value_or(0);
  const int64_t operations_ns = between(event.operations_begin_ns, event.operations_end_ns);
  collection.set_gc_ns(counted_ns > 0 && !getenv("OPS") ? std::min(counted_ns, operations_ns) : operations_ns);

  // Parallel goes on from a young collection to a full one, after which the old generation shows nothing of the first.
  const auto promoted = counts.young && counts.full ? last_promoted_.read(after) : std::nullopt;
  if (promoted > 0) collection.set_promoted_bytes(*promoted);

  decode_occupancy(before, *collection.mutable_before());
  decode_occupancy(after, *collection.mutable_after());
  records::Occupancy& first = *collection.mutable_before();
  const auto peak = static_cast<int64_t>(event.peak);
  if (first.has_heap() && peak > first.heap()) {
    if (first.has_young()) first.set_young(first.young() + peak - first.heap());
    first.set_heap(peak);
  }
}

void PauseDecoder::decode_occupancy(const Words& words, records::Occupancy& occupancy) const {
  if (const auto committed = heap_.whole.committed.read(words)) occupancy.set_heap_committed(*committed);
  const auto used = heap_.whole.used.read(words);
  const auto old = heap_.old.used.read(words);
  if (used) occupancy.set_heap(*used);
  if (old) occupancy.set_old(std::min(*old, used.value_or(*old)));
  if (used && old) occupancy.set_young(*used - occupancy.old());
}

}  // namespace jvmscope::capture
