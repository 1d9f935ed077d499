#include "userspace/analysis/card_pause.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace jvmscope::analysis {
namespace {

using records::CardScan;

// Whatever a file claims, sums of these cannot overflow.
int64_t bounded(int64_t figure) {
  return std::clamp<int64_t>(figure, 0, int64_t{1} << 40);
}

/// How many clean cards cost as much as one dirty card that leads to a small young object. These are ratios, so they
/// carry over between machines better than times would. scripts/card-scan-study measures them.
double clean_cards_per_dirty(ScanMethod method) {
  switch (method) {
    case CardScan::WORDS:
      return 10'000;
    case CardScan::BYTES_AND_OBJECTS:
      return 500;
    default:
      return 600;
  }
}

// G1's names for its phases: since JDK 14, and then before.
constexpr std::array<std::string_view, 5> merging_phases{"Eager Reclaim", "Remembered Sets", "Hot Card Cache",
                                                         "Log Buffers", "Update RS"};
constexpr std::array<std::string_view, 2> scanning_phases{"Scan Heap Roots", "Scan RS"};

std::vector<int64_t> worker_times(const records::Pause& pause, std::span<const std::string_view> names) {
  std::vector<int64_t> times;
  for (const records::Phase& phase : pause.phases()) {
    if (std::ranges::find(names, phase.name()) == names.end()) continue;
    times.resize(std::max<size_t>(times.size(), phase.worker_ns_size()));
    for (int worker = 0; worker < phase.worker_ns_size(); ++worker) times[worker] += bounded(phase.worker_ns(worker));
  }
  return times;
}

bool read_g1_phases(const records::Pause& pause, CardPause& cards) {
  const std::vector<int64_t> merging = worker_times(pause, merging_phases);
  cards.worker_ns = worker_times(pause, scanning_phases);
  if (merging.empty() && cards.worker_ns.empty()) return false;
  cards.worker_ns.resize(std::max(cards.worker_ns.size(), merging.size()));
  for (size_t worker = 0; worker < merging.size(); ++worker) cards.worker_ns[worker] += merging[worker];
  cards.method = CardScan::REMEMBERED_SETS;
  cards.running_ns = cards.worker_ns;
  cards.scan_ns = std::ranges::max(cards.worker_ns);
  cards.merge_ns = merging.empty() ? 0 : std::ranges::max(merging);
  return true;
}

}  // namespace

int64_t time_scanning(const CardScan& scan) {
  std::vector<std::pair<int64_t, int64_t>> stretches;
  for (const records::ScanTask& task : scan.tasks())
    stretches.emplace_back(bounded(task.start_ns()), bounded(task.start_ns()) + bounded(task.total_ns()));
  std::ranges::sort(stretches);
  int64_t total_ns = 0;
  int64_t covered_to = 0;
  for (const auto& [start, end] : stretches) {
    total_ns += std::max<int64_t>(end - std::max(start, covered_to), 0);
    covered_to = std::max(covered_to, end);
  }
  return total_ns;
}

ScanCosts split_scan(ScanMethod method, int64_t scan_ns, int64_t table_bytes, CardCount count,
                     std::optional<double> clean_ns_per_card) {
  using enum ScanCosts::Basis;
  if (method == CardScan::REMEMBERED_SETS) return {timed, 0, scan_ns};
  const auto cards = static_cast<double>(std::max<int64_t>(table_bytes, 1));
  const double sweep_weight = cards + static_cast<double>(count.stale) * clean_cards_per_dirty(method);
  const double sweep_share =
      sweep_weight / (sweep_weight + static_cast<double>(count.dirty) * clean_cards_per_dirty(method));
  const ScanCosts::Basis basis = sweep_share >= 0.9 ? clean : clean_ns_per_card ? compared : modelled;
  const double estimate = basis == compared ? *clean_ns_per_card * cards : sweep_share * static_cast<double>(scan_ns);
  const int64_t sweep_ns = std::llround(std::min(estimate, static_cast<double>(scan_ns)));
  return {basis, sweep_ns, scan_ns - sweep_ns};
}

std::optional<CardPause> card_pause_of(const records::Record& record) {
  const records::Pause& pause = record.pause();
  const records::Collection::Scope scope = pause.collection().scope();
  if ((scope != records::Collection::YOUNG && scope != records::Collection::MIXED) || pause.unfinished())
    return std::nullopt;

  const CardScan& scan = pause.card_scan();
  CardPause cards;
  cards.pid = record.process().pid();
  cards.time_ns = record.time_ns();
  cards.method = scan.method();
  cards.card_bytes = scan.card_bytes();
  if (!read_g1_phases(pause, cards) && !pause.has_card_scan()) return std::nullopt;
  for (const records::ScanTask& task : scan.tasks()) {
    cards.worker_ns.push_back(bounded(task.total_ns()));
    cards.running_ns.push_back(bounded(task.running_ns()));
  }
  if (!scan.tasks().empty()) cards.scan_ns = time_scanning(scan);
  cards.gc_ns = std::max(bounded(pause.collection().gc_ns()), cards.scan_ns.value_or(0));
  if (scan.has_table_bytes()) cards.table_bytes = bounded(scan.table_bytes());
  if (scan.has_dirty_cards()) cards.count = {bounded(scan.dirty_cards()), bounded(scan.stale_cards())};
  if (scan.has_counted_at()) cards.counted_at = scan.counted_at();
  return cards;
}

}  // namespace jvmscope::analysis
