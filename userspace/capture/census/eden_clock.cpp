#include "userspace/capture/census/eden_clock.hpp"

#include <atomic>

namespace jvmscope::capture {

uint64_t EdenClock::filling() const {
  return std::atomic_ref(shared_.filling).load();
}

Result<EdenClock::Reading> EdenClock::read() {
  const uint64_t before = filling();
  const symbolizer::CollectorState counts = TRY(spaces_.collections());
  if (filling() / 2 != before / 2) return fail("a collection is beginning");
  // The flag of a collection goes up before its probe fires, and until then the cycle shows as allocated in.
  if (counts.in_progress) return Reading{before % 2 == 0 ? before / 2 - 1 : before / 2, true};
  collections_[before / 2] = counts;
  if (collections_.size() > 2) collections_.erase(collections_.begin());
  return Reading{before / 2, false};
}

EdenClock::Survival EdenClock::survival(Cycle cycle, symbolizer::Address start) const {
  if (!has_ended(cycle)) return Survival::intact;
  const auto counts = spaces_.collections();
  const auto top = spaces_.top_at(start);
  const auto counts_after = spaces_.collections();
  const bool marking = std::atomic_ref(shared_.full_collection).load() == FULL_MARKING;
  const uint64_t now = filling();
  if (!counts || !top || !counts_after || now / 2 != cycle + 1) return Survival::gone;

  // A full collection may compact into eden. A second one moves the copies to which compact headers point.
  const auto next = collections_.upper_bound(cycle);
  const auto* seen = next != collections_.begin() ? &std::prev(next)->second : nullptr;
  const bool only_young = seen != nullptr && seen->full == counts_after->full;
  if (compact_headers_ && (seen == nullptr || counts_after->all - seen->all > 1) && !marking) return Survival::gone;
  if (*counts != *counts_after) return Survival::unknown_yet;
  if (!counts->in_progress) return *top <= start ? Survival::intact : Survival::gone;
  return now % 2 == 0 && (only_young || marking) ? Survival::intact : Survival::unknown_yet;
}

}  // namespace jvmscope::capture
