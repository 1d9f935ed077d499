#include "userspace/capture/cards/count_schedule.hpp"

#include <algorithm>

namespace jvmscope::capture {
namespace {

using namespace std::chrono_literals;

constexpr int time_per_cost = 100;  // Counting takes 1% of one CPU at most.
constexpr Duration idle_period = 250ms;
constexpr Duration longest_gap = 2s;

}  // namespace

bool CountSchedule::is_due(const Glance& glance) {
  if (last_ && glance.collections > last_->collections) {
    if (collected_) period_ = (glance.time - *collected_) / (glance.collections - last_->collections);
    collected_ = glance.time;
  }
  last_ = glance;
  if (glance.time < affordable_) return false;
  if (!last_count_) return true;

  // While collections come at no known rate, the next may come at any time.
  const Duration since_count = glance.time - last_count_->time;
  if (!period_ || glance.time - *collected_ > 2 * *period_ + idle_period / 5) return since_count >= idle_period;
  if (since_count >= longest_gap) return true;

  const int64_t collections_to_pass = *period_ > 1s ? 1 : 3;
  const double lead =
      std::max(0.15, 2.0 * static_cast<double>(cost_.count()) / static_cast<double>(period_->count() + 1));
  const bool was_late = last_count_->eden_share >= 1 - lead;
  return glance.eden_share >= 1 - lead &&
         (!was_late || glance.collections - last_count_->collections >= collections_to_pass);
}

void CountSchedule::counted(Duration cost, bool whole) {
  affordable_ = last_->time + time_per_cost * cost;
  if (!whole) return;
  cost_ = cost;
  last_count_ = last_;
}

Duration CountSchedule::rest(Duration time) const {
  constexpr Duration longest = 25ms;
  const bool collects = period_ && time - *collected_ < 2 * *period_ + idle_period;
  return std::clamp<Duration>(std::max(collects ? *period_ / 20 : longest, affordable_ - time), 1ms, longest);
}

}  // namespace jvmscope::capture
