#include "userspace/analysis/curve.hpp"

#include <algorithm>

namespace jvmscope::analysis {

void Curve::add(int64_t time_ns, int64_t value) {
  constexpr size_t working_points = 1 << 16;
  const size_t size = points_.size();
  if (size >= 2 && points_[size - 1].value == value && points_[size - 2].value == value) points_.pop_back();
  points_.push_back({time_ns, value});
  if (points_.size() >= 2 * working_points) shrink(working_points);
}

void Curve::shrink(size_t max_points) {
  if (points_.size() <= max_points + 2) return;
  const int64_t start_ns = points_.front().time_ns;
  const int64_t slot_ns =
      (points_.back().time_ns - start_ns) / std::max<int64_t>(static_cast<int64_t>(max_points / 2), 1) + 1;
  std::vector<Point> kept{points_.front()};
  for (auto first = points_.begin() + 1, last = points_.end() - 1; first != last;) {
    const int64_t end_ns = first->time_ns + slot_ns - (first->time_ns - start_ns) % slot_ns;
    const auto end = std::find_if(first, last, [&](const Point& point) { return point.time_ns >= end_ns; });
    const auto [low, high] = std::ranges::minmax_element(first, end, {}, &Point::value);
    kept.push_back(*std::min(low, high));
    if (low != high) kept.push_back(*std::max(low, high));
    first = end;
  }
  kept.push_back(points_.back());
  points_ = std::move(kept);
}

}  // namespace jvmscope::analysis
