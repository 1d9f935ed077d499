#include "userspace/analysis/counter_figures.hpp"

#include <algorithm>

#include "userspace/analysis/card_pause.hpp"
#include "userspace/analysis/distribution.hpp"

namespace jvmscope::analysis {
namespace {

namespace measure = records::measure;
using records::CountList;

constexpr double cache_line_bytes = 64;

// HotSpot has a few dozen phases, and a thread for each CPU.
constexpr size_t max_parts = 2048;

std::optional<double> ratio(std::optional<double> part, std::optional<double> whole) {
  return part && whole > 0 ? std::optional(*part / *whole) : std::nullopt;
}

/// `sums` is a tree, with each part followed by those inside it. Adds `part` among the ones of its depth that start at
/// `first`, and returns where those inside it start.
size_t add_to(std::vector<CountedPart>& sums, size_t first, const CountedPart& part) {
  size_t at = first;
  for (; at < sums.size() && sums[at].depth >= part.depth; ++at) {
    CountedPart& sum = sums[at];
    if (sum.depth != part.depth || sum.tid != part.tid || sum.name != part.name) continue;
    sum.times += part.times;
    add_saturating(sum.total_ns, part.total_ns);
    sum.counts += part.counts;
    return at + 1;
  }
  if (sums.size() < max_parts) sums.insert(sums.begin() + static_cast<ptrdiff_t>(at++), part);
  return at;
}

}  // namespace

std::optional<double> CounterFigures::count(std::string_view name) const {
  const auto counter = std::ranges::find(counters_, name, &records::Counter::name);
  if (counter == counters_.end() || !counter->problem().empty()) return std::nullopt;
  return counts_.of(counter - counters_.begin()).scaled();
}

std::optional<double> CounterFigures::instructions_per_cycle() const {
  return ratio(count(measure::instructions), count(measure::cycles));
}

std::optional<double> CounterFigures::per_thousand_instructions(std::string_view name) const {
  const auto per_instruction = ratio(count(name), count(measure::instructions));
  return per_instruction ? std::optional(1000 * *per_instruction) : std::nullopt;
}

std::optional<double> CounterFigures::dram_bytes() const {
  const auto local = count(measure::local_dram);
  const auto remote = count(measure::remote_dram);
  const auto lines = local && remote ? *local + *remote : count(measure::cache_misses);
  return lines ? std::optional(*lines * cache_line_bytes) : std::nullopt;
}

std::optional<double> CounterFigures::remote_share() const {
  const auto local = count(measure::local_dram);
  const auto remote = count(measure::remote_dram);
  return local && remote ? ratio(remote, *local + *remote) : std::nullopt;
}

std::optional<double> CounterFigures::coverage() const {
  std::optional<double> least;
  for (const records::Count& count : counts_) {
    const auto share = ratio(static_cast<double>(count.running_ns), static_cast<double>(count.enabled_ns));
    if (share) least = std::min(*share, least.value_or(1));
  }
  return least;
}

std::optional<CountedPause> counted_parts_of(const records::Pause& pause) {
  if (std::ranges::none_of(pause.threads(), &records::PauseThread::has_counts)) return std::nullopt;
  CountedPause parts;
  parts.whole = {.name = pause.has_collection() ? pause.collection().name() : pause.operation(),
                 .times = 1,
                 .total_ns = pause.total_ns()};
  for (const records::PauseThread& thread : pause.threads()) {
    if (!thread.has_counts()) continue;
    parts.threads.push_back(
        {thread.identity().name(), thread.identity().tid(), 0, 1, pause.total_ns(), CountList::from(thread.counts())});
    parts.whole.counts += parts.threads.back().counts;
  }
  for (const records::Phase& phase : pause.phases()) {
    if (phase.has_counts())
      parts.phases.push_back(
          {phase.name(), 0, std::clamp(phase.depth(), 0, 8) + 1, 1, phase.total_ns(), CountList::from(phase.counts())});
  }
  if (!pause.card_scan().tasks().empty()) {
    CountedPart& scan = parts.phases.emplace_back(CountedPart{"Card scan", 0, 1, 1, time_scanning(pause.card_scan())});
    for (const records::ScanTask& task : pause.card_scan().tasks()) scan.counts += CountList::from(task.counts());
  }
  return parts;
}

void PauseCounterTotals::add(const records::Record& record) {
  if (record.sample().has_memory_traffic()) {
    last_traffic_ = {record.sample().memory_traffic(), record.time_ns()};
    if (!first_traffic_) first_traffic_ = last_traffic_;
  }
  const auto parts = counted_parts_of(record.pause());
  if (!parts || (kinds_.size() == max_parts && !kinds_.contains(parts->whole.name))) return;
  std::vector<CountedPart>& kind = kinds_[parts->whole.name];
  std::vector<size_t> insides{add_to(kind, 0, parts->whole)};  // Of the enclosing parts.
  for (const CountedPart& phase : parts->phases) {
    insides.resize(phase.depth, insides.back());
    insides.push_back(add_to(kind, insides.back(), phase));
  }
  for (const CountedPart& thread : parts->threads) add_to(threads_, 0, thread);
}

std::vector<CountedPart> PauseCounterTotals::by_phase() const {
  std::vector<const std::vector<CountedPart>*> kinds;
  kinds.reserve(kinds_.size());
  for (const auto& [name, parts] : kinds_) kinds.push_back(&parts);
  std::ranges::stable_sort(kinds, std::greater(), [](const auto* parts) { return parts->front().total_ns; });
  std::vector<CountedPart> rows;
  for (const auto* parts : kinds) rows.insert(rows.end(), parts->begin(), parts->end());
  return rows;
}

std::vector<CountedPart> PauseCounterTotals::by_thread() const {
  std::vector<CountedPart> rows = threads_;
  std::ranges::stable_sort(rows, {}, &CountedPart::tid);
  return rows;
}

std::optional<std::pair<records::MemoryTraffic, int64_t>> PauseCounterTotals::memory_traffic() const {
  if (!first_traffic_ || last_traffic_.second <= first_traffic_->second) return std::nullopt;
  return std::pair(records::traffic_between(first_traffic_->first, last_traffic_.first),
                   last_traffic_.second - first_traffic_->second);
}

}  // namespace jvmscope::analysis
