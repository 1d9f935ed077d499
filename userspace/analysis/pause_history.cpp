#include "userspace/analysis/pause_history.hpp"

#include <algorithm>

#include "userspace/analysis/pause_statistics.hpp"

namespace jvmscope::analysis {
namespace {

constexpr size_t most_entries = 30'000;
constexpr size_t most_kinds = 256;
constexpr size_t most_detail_bytes = 600'000;

// A pause's words take room too.
size_t weight_of(const records::Record& record) {
  return record.ByteSizeLong() + 150;
}

}  // namespace

void PauseHistory::add(int64_t end_ns, const records::Record& record, const records::Process& process) {
  const records::Pause& pause = record.pause();
  const auto stopped = stop_time(pause);
  if (!stopped) return;
  const int64_t length_ns = std::max<int64_t>(stopped->count(), 0);
  const std::optional<Explanation> explanation = explain(record, process);
  const int64_t number = count_++;
  const uint32_t kind =
      number_of({pause.has_collection() ? pause.collection().name() : pause.operation(), pause.collection().cause(),
                 pause.has_collection(), explanation ? std::optional(explanation->verdict) : std::nullopt});
  entries.push_back({number, end_ns, length_ns, kind, 1, length_ns});
  if (entries.size() >= 8 * most_entries) thin_out(4 * most_entries);

  if (explanation) {
    Tally& tally = verdicts[explanation->verdict];
    if (length_ns >= tally.total.longest_ns) {
      tally.longest = {number, record, explanation};
      tally.longest_end_ns = end_ns;
    }
    tally.total.add(length_ns);
    tally.cause_ns += explanation->cause_ns;
  }
  if (detail_bytes_ > most_detail_bytes / 2 && length_ns <= details.begin()->first &&
      detail_bytes_ + weight_of(record) > most_detail_bytes)
    return;
  details.emplace(length_ns, Detail{number, record, explanation});
  detail_bytes_ += weight_of(record);
  drop_details(most_detail_bytes);
}

uint32_t PauseHistory::number_of(Kind kind) {
  if (kinds.size() >= most_kinds && !kind_numbers_.contains(kind)) kind = {"(others)", "", kind.is_gc, kind.verdict};
  const auto [known, is_new] = kind_numbers_.try_emplace(kind, kinds.size());
  if (is_new) kinds.push_back(std::move(kind));
  return known->second;
}

void PauseHistory::drop_details(size_t max_bytes) {
  while (detail_bytes_ > max_bytes && details.size() > 1)
    detail_bytes_ -= weight_of(details.extract(details.begin()).mapped().record);
}

// The longest pauses stay themselves, even next to a longer one.
void PauseHistory::thin_out(size_t max_entries) {
  if (entries.size() <= max_entries) return;
  std::vector<int64_t> lengths(entries.size());
  std::ranges::transform(entries, lengths.begin(), &Entry::length_ns);
  const auto notable = lengths.begin() + static_cast<ptrdiff_t>(max_entries / 8);
  std::ranges::nth_element(lengths, notable, std::greater());

  const int64_t last_ns = entries.back().end_ns;
  for (int64_t slot_ns = last_ns / static_cast<int64_t>(max_entries) + 1; entries.size() > max_entries; slot_ns *= 2) {
    std::vector<Entry> kept;
    std::vector<size_t> latest(kinds.size(), SIZE_MAX);
    for (const Entry& entry : entries) {
      size_t& index = latest[entry.kind];
      if (entry.length_ns > *notable) {
        kept.push_back(entry);
      } else if (index == SIZE_MAX || kept[index].end_ns / slot_ns != entry.end_ns / slot_ns) {
        index = kept.size();
        kept.push_back(entry);
      } else {
        Entry other = entry;
        if (other.length_ns > kept[index].length_ns) std::swap(other, kept[index]);
        kept[index].count += other.count;
        add_saturating(kept[index].total_ns, other.total_ns);
      }
    }
    std::ranges::sort(kept, {}, &Entry::number);
    entries = std::move(kept);
    if (slot_ns > last_ns) break;
  }
}

void PauseHistory::finish(double share) {
  thin_out(static_cast<size_t>(most_entries * share) + 1);
  drop_details(static_cast<size_t>(most_detail_bytes * share));
  // A finding leads to the longest pause of its verdict.
  for (const auto& [verdict, tally] : verdicts) {
    const auto [first, last] = details.equal_range(tally.total.longest_ns);
    if (std::none_of(first, last, [&](const auto& entry) { return entry.second.number == tally.longest.number; })) {
      details.emplace(tally.total.longest_ns, tally.longest);
    }
  }
}

}  // namespace jvmscope::analysis
