#include "userspace/analysis/thread_activity.hpp"

#include <algorithm>

namespace jvmscope::analysis {
namespace {

using Counter = std::optional<int64_t>;

void add_to(Counter& sum, const Counter& part) {
  if (part) sum = sum.value_or(0) + *part;
}

Counter rise(const Counter& now, const Counter& before) {
  return now ? Counter(std::max<int64_t>(*now - before.value_or(0), 0)) : std::nullopt;
}

// The kernel side counts in 32 bits, which a busy thread's system calls outgrow in hours.
int64_t wrapping_rise(int64_t now, int64_t before) {
  return static_cast<uint32_t>(now - before);
}

Counter wrapping_rise(const Counter& now, const Counter& before) {
  return now ? Counter(wrapping_rise(*now, before.value_or(0))) : std::nullopt;
}

Work work_of(const records::Thread& thread) {
  return {
      .states = StateTimes::from(thread.states_ns()),
      .allocated_bytes = thread.has_allocated_bytes() ? Counter(thread.allocated_bytes()) : std::nullopt,
      .voluntary_switches = thread.voluntary_switches(),
      .involuntary_switches = thread.involuntary_switches(),
      .system_calls = thread.has_system_calls() ? Counter(thread.system_calls()) : std::nullopt,
      .signals = thread.has_signals() ? Counter(thread.signals()) : std::nullopt,
      .counts = records::CountList::from(thread.counts()),
  };
}

Work work_between(const Work& before, const Work& now) {
  return {
      .states = now.states.since(before.states),
      .allocated_bytes = rise(now.allocated_bytes, before.allocated_bytes),
      .voluntary_switches = wrapping_rise(now.voluntary_switches, before.voluntary_switches),
      .involuntary_switches = wrapping_rise(now.involuntary_switches, before.involuntary_switches),
      .system_calls = wrapping_rise(now.system_calls, before.system_calls),
      .signals = wrapping_rise(now.signals, before.signals),
      .counts = now.counts.since(before.counts),
  };
}

}  // namespace

Work& Work::operator+=(const Work& other) {
  states += other.states;
  add_to(allocated_bytes, other.allocated_bytes);
  voluntary_switches += other.voluntary_switches;
  involuntary_switches += other.involuntary_switches;
  add_to(system_calls, other.system_calls);
  add_to(signals, other.signals);
  counts += other.counts;
  return *this;
}

const records::MemoryPool* Interval::pool(records::MemoryPool::Kind kind) const {
  const auto found = std::ranges::find(gauges.pools(), kind, &records::MemoryPool::kind);
  return found == gauges.pools().end() ? nullptr : &*found;
}

std::optional<Interval> ThreadActivity::add(const records::Record& record) {
  open_.pid = record.process().pid();
  if (record.has_description()) open_.process = std::make_shared<records::Process>(record.description());
  if (record.has_sample()) open_.gauges = record.sample();
  if (record.has_pause()) {
    ++open_.pauses;
    open_.stopped_ns += record.pause().total_ns();
    open_.longest_pause_ns = std::max(open_.longest_pause_ns, record.pause().total_ns());
  }
  if (record.has_threads()) {
    apply(record.threads(), record.time_ns());
    open_.end_ns = record.time_ns();
    // Without a start, as after damage to a recording, the counters cannot be placed in time.
    if (record.threads().baseline() || (!start_ns_ && !record.threads().complete())) {
      close_interval();
      return std::nullopt;
    }
  } else if (!record.has_end() || !start_ns_) {
    return std::nullopt;
  }

  // Samples come a little early or late, and five of a second should make an interval of five.
  const Duration elapsed(open_.end_ns - start_ns_.value_or(record.process().start_ns()));
  const bool long_enough = !length_ || record.has_end() || elapsed >= *length_ * 19 / 20;
  if (elapsed.count() <= 0 || !long_enough) return std::nullopt;
  Interval interval = close_interval();
  interval.length_ns = elapsed.count();
  return interval.process ? std::optional(std::move(interval)) : std::nullopt;
}

void ThreadActivity::apply(const records::ThreadSample& sample, int64_t time_ns) {
  for (const records::Thread& record : sample.threads()) {
    Thread& thread = threads_[record.serial()];
    ThreadInterval& latest = thread.latest;
    if (record.has_identity()) {
      latest.identity = std::make_shared<records::ThreadIdentity>(record.identity());
      thread.earlier_cpu_ns = record.earlier_cpu_ns();
    }
    latest.work = work_of(record);
    latest.mounted = record.has_mounted() ? std::make_shared<records::VirtualThread>(record.mounted()) : nullptr;
    latest.state = records::Microstate_IsValid(record.state()) ? record.state() : records::WAIT;
    latest.exited = record.exited();
    latest.cpu = record.cpu();
    latest.priority = record.priority();
    thread.time_ns = time_ns;
  }
  if (!sample.complete()) return;
  // These exited in a part of the recording that is lost.
  std::erase_if(threads_,
                [&](const auto& entry) { return entry.second.time_ns != time_ns && !entry.second.latest.exited; });
}

Interval ThreadActivity::close_interval() {
  Interval interval = std::exchange(open_, {});
  open_.process = interval.process;
  open_.end_ns = *(start_ns_ = interval.end_ns);

  const auto traffic =
      interval.gauges.has_memory_traffic() ? std::optional(interval.gauges.memory_traffic()) : std::nullopt;
  if (const auto before = std::exchange(traffic_at_start_, traffic); before && traffic)
    interval.memory_traffic = records::traffic_between(*before, *traffic);

  bool lost_allocations = false;
  interval.threads.reserve(threads_.size());
  for (auto& [serial, thread] : threads_) {
    Work now = thread.latest.work;
    if (!thread.latest.exited) now.states[thread.latest.state] += interval.end_ns - thread.time_ns;
    if (thread.latest.identity) {
      ThreadInterval& row = interval.threads.emplace_back(thread.latest);
      row.work = work_between(thread.reported, now);
      row.lifetime_cpu_ns = thread.earlier_cpu_ns + now.states.cpu();
      interval.total += row.work;
      lost_allocations |= row.exited && row.identity->kind() == records::JAVA && !row.work.allocated_bytes;
    }
    thread.reported = now;
  }
  if (lost_allocations) interval.total.allocated_bytes.reset();
  std::erase_if(threads_, [](const auto& entry) { return entry.second.latest.exited; });
  return interval;
}

}  // namespace jvmscope::analysis
