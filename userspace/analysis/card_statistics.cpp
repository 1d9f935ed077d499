#include "userspace/analysis/card_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jvmscope::analysis {
namespace {

// A scan matters from this long, and from this part of its pause.
constexpr int64_t significant_ns = 500'000;
constexpr double significant_share = 0.2;

// How far from one collection to the next a count must be to be believed, and to be of any use.
constexpr double late_enough = 0.7;
constexpr double too_early = 0.25;
constexpr int64_t fewest_clean_pauses = 3;
constexpr size_t max_limits = 1024;

double as_real(int64_t value) {
  return static_cast<double>(value);
}

// Each cause is named if doing away with it would at least halve the scan.
std::optional<CardVerdict> judge(const CardSummary& summary) {
  const CardPause& pause = summary.typical;
  if (!pause.scan_ns) return pause.table_bytes == 0 ? std::optional(CardVerdict::not_significant) : std::nullopt;
  const int64_t scan_ns = std::min(*pause.scan_ns, *summary.busy_ns);
  if (scan_ns < significant_ns || as_real(*pause.scan_ns) < significant_share * as_real(pause.gc_ns))
    return CardVerdict::not_significant;
  if (summary.imbalance > 2) return CardVerdict::imbalanced;
  if (!pause.costs) return std::nullopt;
  if (pause.costs->dirty_ns > pause.costs->sweep_ns) return CardVerdict::dirty_cards;
  if (!summary.limit || !summary.sweep_bytes_per_s()) return std::nullopt;
  return 2 * *summary.sweep_bytes_per_s() >= as_real(summary.limit->bytes_per_s()) ? CardVerdict::bandwidth_bound
                                                                                   : CardVerdict::code_bound;
}

}  // namespace

std::string_view name_of(CardVerdict verdict) {
  constexpr std::array names{"not_significant", "bandwidth_bound", "code_bound", "imbalanced", "dirty_cards"};
  return names.at(static_cast<size_t>(verdict));
}

std::optional<double> CardSummary::scan_bytes_per_s() const {
  if (!typical.table_bytes || typical.scan_ns <= 0) return std::nullopt;
  return as_real(*typical.table_bytes) * 1e9 / as_real(*typical.scan_ns);
}

std::optional<double> CardSummary::sweep_bytes_per_s() const {
  if (!scan_bytes_per_s() || !typical.costs || typical.costs->sweep_ns <= 0 || busy_ns <= 0) return std::nullopt;
  const double busy_sweep_ns = as_real(*busy_ns) * as_real(typical.costs->sweep_ns) / as_real(*typical.scan_ns);
  return as_real(*typical.table_bytes) * 1e9 / busy_sweep_ns;
}

std::optional<int64_t> CardSummary::pause_at(int factor) const {
  if (!typical.costs || !typical.table_bytes) return std::nullopt;
  return typical.gc_ns + (factor - 1) * typical.costs->sweep_ns;
}

std::optional<int64_t> CardSummary::pause_at_limit() const {
  if (!typical.costs || !typical.table_bytes || !limit) return std::nullopt;
  const double at_limit_ns = as_real(*typical.table_bytes) * 1e9 / as_real(limit->bytes_per_s());
  return typical.gc_ns - std::llround(std::max(as_real(typical.costs->sweep_ns) - at_limit_ns, 0.0));
}

std::optional<ScanCosts> CardStatistics::costs_of(const CardPause& pause, std::optional<CardCount> count) const {
  const bool sweeps = pause.method != records::CardScan::REMEMBERED_SETS;
  if (!pause.scan_ns || (sweeps && (!pause.table_bytes || !count))) return std::nullopt;
  const auto clean_cost = clean_ps_per_card_.count() >= fewest_clean_pauses
                              ? std::optional(as_real(*clean_ps_per_card_.get()) / 1000)
                              : std::nullopt;
  return split_scan(pause.method, *pause.scan_ns, pause.table_bytes.value_or(0), count.value_or(CardCount()),
                    clean_cost);
}

std::optional<CardPause> CardStatistics::add(const records::Record& record) {
  if (record.sweep_limit().bytes_per_s() > 0 && record.sweep_limit().threads() > 0) {
    if (limits_.size() == max_limits) limits_.erase(limits_.begin());
    limits_.push_back(record.sweep_limit());
  }
  auto pause = card_pause_of(record);
  if (!pause) return std::nullopt;

  const bool counted = pause->count && pause->counted_at.value_or(1) >= too_early;
  const bool counted_late = pause->count && pause->counted_at.value_or(1) >= late_enough;
  if (counted_late || (counted && late_dirty_cards_.count() == 0)) last_count_ = pause->count;
  pause->costs = costs_of(*pause, last_count_);
  if (counted) {
    all_dirty_cards_.add(pause->count->dirty);
    stale_cards_.add(pause->count->stale);
  }
  if (counted_late) late_dirty_cards_.add(pause->count->dirty);
  if (counted_late && pause->costs && pause->costs->basis == ScanCosts::Basis::clean && pause->table_bytes > 0)
    clean_ps_per_card_.add(1000 * pause->costs->sweep_ns / *pause->table_bytes);

  gc_ns_.add(pause->gc_ns);
  scan_ns_.add(pause->scan_ns);
  merge_ns_.add(pause->merge_ns);
  table_bytes_.add(pause->table_bytes);
  if (const std::vector<int64_t>& running = pause->running_ns; !running.empty()) {
    const int64_t total_ns = std::reduce(running.begin(), running.end());
    workers_.add(std::ssize(running));
    slowest_running_ns_.add(std::ranges::max(running));
    total_running_ns_.add(total_ns);
    if (total_ns > 0)
      imbalance_percent_.add(
          std::llround(100 * as_real(std::ranges::max(running)) * as_real(std::ssize(running)) / as_real(total_ns)));
  }
  last_ = *pause;
  return pause;
}

CardSummary CardStatistics::summary() const {
  CardSummary summary;
  summary.pauses = gc_ns_.count();
  const Median& dirty_cards = late_dirty_cards_.count() > 0 ? late_dirty_cards_ : all_dirty_cards_;
  summary.counted_pauses = dirty_cards.count();
  summary.workers = static_cast<int32_t>(workers_.get().value_or(0));
  if (const auto percent = imbalance_percent_.get()) summary.imbalance = as_real(*percent) / 100;

  CardPause& typical = summary.typical;
  typical.pid = last_.pid;
  typical.method = last_.method;
  typical.card_bytes = last_.card_bytes;
  typical.scan_ns = scan_ns_.get();
  typical.gc_ns = std::max(gc_ns_.get().value_or(0), typical.scan_ns.value_or(0));
  typical.merge_ns = merge_ns_.get();
  typical.table_bytes = table_bytes_.get();
  if (dirty_cards.count() > 0) typical.count = {*dirty_cards.get(), *stale_cards_.get()};
  typical.costs = costs_of(typical, typical.count);

  const auto misfit = [&](const records::SweepLimit& limit) {
    return std::pair(std::abs(limit.threads() - summary.workers),
                     std::abs(as_real(limit.table_bytes()) - as_real(typical.table_bytes.value_or(0))));
  };
  if (!limits_.empty()) summary.limit = std::ranges::min(limits_, {}, misfit);
  if (typical.scan_ns) {
    // The limit had a thread for each worker, unless the JVM has fewer CPUs than that.
    const int32_t cpus = summary.limit ? std::min(summary.limit->threads(), summary.workers) : summary.workers;
    summary.busy_ns = std::min(std::max(*slowest_running_ns_.get(), *total_running_ns_.get() / cpus), *typical.scan_ns);
  }
  summary.verdict = judge(summary);
  return summary;
}

}  // namespace jvmscope::analysis
