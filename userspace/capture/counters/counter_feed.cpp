#include "userspace/capture/counters/counter_feed.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include <algorithm>
#include <atomic>

#include "bpf/abi/jvm.h"
#include "bpf/abi/samples.h"
#include "bpf/skeletons/jvmscope.skel.h"
#include "userspace/capture/counters/event_table.hpp"
#include "userspace/capture/sampling/perf_events.hpp"

namespace jvmscope::capture {
namespace {

namespace measure = records::measure;

/// The second of each pair is on the hardware whenever the first is, so their ratio does not suffer from multiplexing.
constexpr std::array partners{std::pair(measure::cycles, measure::instructions),
                              std::pair(measure::local_dram, measure::remote_dram)};

constexpr const char* no_counters = "this machine shows no hardware counters, as many virtual machines do not";

bool has_hardware_counters() {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_HARDWARE;
  event.config = PERF_COUNT_HW_INSTRUCTIONS;
  event.exclude_kernel = true;
  return open_perf_event(event, 0, -1) || (errno != ENOENT && errno != EOPNOTSUPP);
}

}  // namespace

records::CountList counts_of(std::span<const counter_reading> readings) {
  records::CountList counts;
  for (const auto& [value, enabled_ns, running_ns] : readings)
    counts.push_back({static_cast<int64_t>(value), static_cast<int64_t>(enabled_ns), static_cast<int64_t>(running_ns)});
  return counts;
}

Result<> check_hardware_counters() {
  return has_hardware_counters() ? Result<>() : fail("{}", no_counters);
}

Result<std::unique_ptr<CounterFeed>> CounterFeed::open(const std::vector<std::string>& items) {
  auto feed = std::make_unique<CounterFeed>();
  feed->counters_ = TRY(choose_counters(items, events_of_this_cpu()));
  feed->events_.resize(feed->counters_.size() * libbpf_num_possible_cpus());
  const bool has_hardware = has_hardware_counters();
  for (size_t index = 0; index < feed->counters_.size(); ++index) {
    records::Counter& counter = feed->counters_[index];
    const Result<> opened = counter.problem().empty() ? feed->open_everywhere(index) : fail("{}", counter.problem());
    feed->opened_any_ |= opened.has_value();
    if (opened) continue;
    counter.set_problem(has_hardware ? opened.error().message : no_counters);
    for (size_t at = index; at < feed->events_.size(); at += feed->counters_.size()) feed->events_[at] = {};
  }
  feed->controllers_ = MemoryControllers::open("/sys/bus/event_source/devices");
  return feed;
}

Result<> CounterFeed::open_everywhere(size_t counter) {
  const perf_event_attr event = TRY(named_event(counters_[counter].event(), 0));
  const auto* pair =
      std::ranges::find(partners, counters_[counter].name(), [](const auto& both) { return both.second; });
  const size_t leader = pair == partners.end()
                            ? counter
                            : std::ranges::find(counters_, pair->first, &records::Counter::name) - counters_.begin();
  for (int cpu = 0; cpu < libbpf_num_possible_cpus(); ++cpu) {
    const std::span on_cpu = std::span(events_).subspan(cpu * counters_.size());
    on_cpu[counter] = open_perf_event(event, -1, cpu, leader < counter ? on_cpu[leader].get() : -1);
    if (on_cpu[counter] || (errno == ENODEV && cpu > 0)) continue;  // It is offline.
    return errno == ENOENT || errno == EOPNOTSUPP ? fail("the kernel has no such event on CPU {}", cpu)
                                                  : fail_errno("the kernel refused it");
  }
  return {};
}

void CounterFeed::configure(jvmscope_bpf& skeleton) const {
  if (size() == 0) return;
  skeleton.rodata->counter_count = size();
  bpf_map__set_max_entries(skeleton.maps.counter_events, events_.size());
  bpf_map__set_max_entries(skeleton.maps.counter_totals, MAX_THREADS);
}

Result<> CounterFeed::connect(const jvmscope_bpf& skeleton, std::span<thread_counters> totals) {
  totals_ = totals;
  for (uint32_t index = 0; index < events_.size(); ++index) {
    const int event = events_[index].get();
    if (event >= 0 && bpf_map_update_elem(bpf_map__fd(skeleton.maps.counter_events), &index, &event, BPF_ANY) != 0)
      return fail_errno("cannot read {} at context switches", counters_[index % counters_.size()].name());
  }
  return {};
}

void CounterFeed::describe(records::Process& process) const {
  process.mutable_counters()->Add(counters_.begin(), counters_.end());
}

void CounterFeed::sample(records::ProcessSample& sample) const {
  if (const auto traffic = controllers_.read()) *sample.mutable_memory_traffic() = *traffic;
}

void CounterFeed::on_exit(const counters_event& event) {
  // The oldest are of threads whose exits were reported before their last counts came.
  if (exited_.size() == MAX_THREADS) exited_.erase(exited_.begin());
  exited_[event.origin.serial] = counts_of(std::span(event.totals).first(size()));
}

records::CountList CounterFeed::read(uint32_t slot, uint64_t serial, bool exited) {
  if (const auto last = exited_.find(serial); last != exited_.end())
    return exited ? std::move(exited_.extract(last).mapped()) : last->second;
  if (size() == 0) return {};
  const std::atomic_ref sequence(totals_[slot].sequence);
  while (true) {
    const uint64_t before = sequence.load(std::memory_order_acquire);
    const thread_counters copy = totals_[slot];
    std::atomic_thread_fence(std::memory_order_acquire);
    if (before % 2 != 0 || sequence.load(std::memory_order_relaxed) != before) continue;
    return counts_of(std::span(copy.totals).first(copy.serial == serial ? size() : 0));
  }
}

}  // namespace jvmscope::capture
