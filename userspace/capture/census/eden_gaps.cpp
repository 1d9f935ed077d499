#include "userspace/capture/census/eden_gaps.hpp"

namespace jvmscope::capture {
namespace {

using symbolizer::Address;

constexpr int64_t settling_ns = 10'000'000;
constexpr int64_t patience_ns = 1'000'000'000;
constexpr size_t max_known = 1 << 20;

}  // namespace

void EdenGaps::add_range(Cycle cycle, Address start, Address end, bool ends_in_filler, int64_t now_ns) {
  if (start < end)
    ranges_.push_back({{{start, end, ends_in_filler, least_filler_}, cycle, Tallies::nobody}, now_ns + settling_ns});
}

void EdenGaps::expect_late_claim() {
  if (!ranges_.empty()) ranges_.back().patient_until_ns = ranges_.back().due_ns + patience_ns;
}

void EdenGaps::hurry(int64_t now_ns) {
  for (Range& range : ranges_) {
    range.due_ns = std::min(range.due_ns, now_ns + settling_ns / 10);
    range.patient_until_ns = 0;
  }
}

EdenGaps::Map::iterator EdenGaps::first_from(Cycle cycle, Address address) {
  const auto next = known_.upper_bound({cycle, address});
  if (next == known_.begin()) return next;
  const auto before = std::prev(next);
  return before->first.first == cycle && before->second.end > address ? before : next;
}

bool EdenGaps::claim(Cycle cycle, Address start, Address end) {
  if (cycle > 1) known_.erase(known_.begin(), known_.lower_bound({cycle - 1, Address()}));
  const auto next = first_from(cycle, start);
  if (next != known_.end() && next->first < Place(cycle, end)) {
    hasty_ |= next->second.swept;
    return false;
  }
  if (known_.size() >= max_known) known_.erase(known_.begin());
  known_.emplace(Place(cycle, start), Known{end, false});
  return true;
}

void EdenGaps::sweep(int64_t now_ns, const std::function<void(const EdenPart&)>& take) {
  for (; !ranges_.empty() && ranges_.front().due_ns <= now_ns; ranges_.pop_front()) {
    const EdenPart& range = ranges_.front().part;
    if (now_ns < ranges_.front().patient_until_ns && !known_.contains({range.cycle, range.stretch.start})) {
      ranges_.push_back({range, now_ns + settling_ns, ranges_.front().patient_until_ns});
      continue;
    }
    for (Address start = range.stretch.start; start < range.stretch.end;) {
      const auto next = first_from(range.cycle, start);
      const bool interrupted = next != known_.end() && next->first < Place(range.cycle, range.stretch.end);
      EdenPart gap = range;
      gap.stretch.start = start;
      if (interrupted) {
        gap.stretch.end = next->first.second;
        gap.stretch.ends_in_filler = false;
      }
      start = interrupted ? next->second.end : range.stretch.end;
      if (gap.stretch.start >= gap.stretch.end) continue;
      known_.emplace(Place(gap.cycle, gap.stretch.start), Known{gap.stretch.end, true});
      take(gap);
    }
  }
}

}  // namespace jvmscope::capture
