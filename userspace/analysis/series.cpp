#include "userspace/analysis/series.hpp"

#include <algorithm>
#include <span>

namespace jvmscope::analysis {
namespace {

using Slot = Series::Slot;

Slot joined(const Slot& first, const Slot& second) {
  const Slot& lower = second.low < first.low ? second : first;
  return {lower.low, std::max(first.high, second.high), lower.low_time};
}

/// The slope between each two points, per second, in rising order.
std::vector<double> slopes(std::span<const Slot> points) {
  std::vector<double> all;
  for (size_t i = 0; i < points.size(); ++i) {
    for (size_t j = i + 1; j < points.size(); ++j) {
      const std::chrono::duration<double> span = points[j].low_time - points[i].low_time;
      all.push_back((static_cast<double>(points[j].low) - static_cast<double>(points[i].low)) / span.count());
    }
  }
  std::ranges::sort(all);
  return all;
}

}  // namespace

void Series::widen() {
  const size_t half = slots_.size() / 2;
  for (size_t i = 0; i < half; ++i) slots_[i] = joined(slots_[2 * i], slots_[2 * i + 1]);
  std::fill(slots_.begin() + static_cast<ptrdiff_t>(half), slots_.end(), Slot{});
  ++shift_;
}

std::vector<Slot> Series::filled() const {
  std::vector<Slot> points = slots_;
  std::erase_if(points, [](const Slot& slot) { return slot.empty(); });
  return points;
}

std::vector<Slot> Series::resample(Duration length, size_t count) const {
  std::vector<Slot> result(count);
  for (const Slot& slot : filled()) {
    const double share = static_cast<double>(slot.low_time.count()) / static_cast<double>(length.count() + 1);
    Slot& target = result[static_cast<size_t>(
        std::clamp(share * static_cast<double>(count), 0.0, static_cast<double>(count - 1)))];
    target = joined(target, slot);
  }
  return result;
}

std::optional<int64_t> Series::level() const {
  std::vector<Slot> points = filled();
  if (points.size() < 3) return last_;
  const auto recent = std::span(points).last(3);
  std::ranges::sort(recent, {}, &Slot::low);
  return recent[1].low;
}

std::optional<Growth> Series::growth() const {
  const std::vector<Slot> lows = filled();
  if (lows.size() < 4) return {};
  // A low can be too high, by the garbage that a collection left, but never too low. The lesser of neighbours is truer.
  std::vector<Slot> points(std::clamp<size_t>(lows.size() / 2, std::min<size_t>(lows.size(), 5), 24));
  for (size_t i = 0; i < lows.size(); ++i) {
    Slot& point = points[i * points.size() / lows.size()];
    point = joined(point, lows[i]);
  }
  const size_t half = std::max<size_t>(points.size() / 2, 3);
  const auto late = std::span(points).last(half);
  const std::vector<double> all = slopes(points);
  const std::vector<double> early_slopes = slopes(std::span(points).first(half));
  const std::vector<double> late_slopes = slopes(late);

  // Five in six pairs rise, three in four of the later ones do, and the pace has not fallen to a quarter.
  const double pace = late_slopes[late_slopes.size() / 2];
  if (all[all.size() / 6] <= 0 || late_slopes[late_slopes.size() / 4] <= 0) return {};
  if (pace < early_slopes[early_slopes.size() / 2] / 4) return {};
  return Growth{late.front().low, late.back().low, late.back().low_time - late.front().low_time, late.back().low_time,
                pace};
}

}  // namespace jvmscope::analysis
