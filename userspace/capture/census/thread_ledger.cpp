#include "userspace/capture/census/thread_ledger.hpp"

#include <algorithm>

namespace jvmscope::capture {
namespace {

using symbolizer::Address;
using symbolizer::TlabState;

// A thread writes a header within nanoseconds of raising its top, unless it loses its CPU just then.
constexpr int64_t settling_ns = 50'000'000;

/// A thread's counter rises between any two of its TLABs, and before it reports an object outside them.
bool had_happened(const tlab_event& event, const TlabState& state) {
  if (event.type == TLAB_TAKEN && event.retired_bytes == state.retired_bytes) return event.object == state.start.value;
  return event.retired_bytes <= state.retired_bytes;
}

}  // namespace

void ThreadLedger::start_at(const TlabLook& look) {
  first_ = look.state;
  seen_bytes_ = look.state.allocated_bytes();
  if (!look.state.start) return;
  open(look.state.start, look.state.end, look.cycle, look.state.retired_bytes);
  open_.back().handed_on = look.state.top;
}

bool ThreadLedger::counts(const tlab_event& event) const {
  return !(first_ && had_happened(event, *first_)) && (!last_ || had_happened(event, last_->state));
}

void ThreadLedger::open(Address start, Address end, Cycle cycle, int64_t retired_bytes) {
  open_.push_back({start, end, cycle, retired_bytes, start, start});
}

void ThreadLedger::hand_on(Tlab& tlab, Address top, const Take& take) const {
  if (top > tlab.handed_on) take({{std::exchange(tlab.handed_on, top), top}, tlab.cycle, serial_});
}

void ThreadLedger::close(const Tlab& tlab, int64_t retired_bytes, const Take& take) const {
  if (tlab.settled_bytes != retired_bytes) take({{tlab.handed_on, tlab.end, true}, tlab.cycle, serial_});
}

void ThreadLedger::close_before(int64_t retired_bytes, const Take& take) {
  std::erase_if(open_, [&](const Tlab& tlab) {
    if (tlab.retired_bytes < retired_bytes) close(tlab, retired_bytes, take);
    return tlab.retired_bytes < retired_bytes;
  });
}

void ThreadLedger::settle(const TlabLook& look, const Take& take) {
  const TlabState& state = look.state;
  seen_bytes_ = state.allocated_bytes();
  for (auto tlab = open_.begin(); tlab != open_.end();) {
    const bool is_current = state.start == tlab->start && look.cycle == tlab->cycle &&
                            state.retired_bytes >= tlab->retired_bytes && state.top <= tlab->end;
    if (is_current) {
      // Only the last object can lack its header, and it has one once the thread has gone on or come to rest.
      if (state.resting) {
        hand_on(*tlab, state.top, take);
      } else if (state.top != tlab->seen_top || look.time_ns - tlab->seen_ns > settling_ns) {
        hand_on(*tlab, tlab->seen_top, take);
      }
      if (std::exchange(tlab->seen_top, state.top) != state.top) tlab->seen_ns = look.time_ns;
      tlab->settled_bytes = tlab->handed_on == state.top ? std::optional(seen_bytes_) : std::nullopt;
    }
    const bool is_retired =
        look.cycle > tlab->cycle || (state.start != tlab->start && state.retired_bytes > tlab->retired_bytes);
    if (is_retired) close(*tlab, state.retired_bytes, take);
    tlab = is_retired ? open_.erase(tlab) : tlab + 1;
  }
}

bool ThreadLedger::is_settled() const {
  return std::ranges::all_of(open_, [](const Tlab& tlab) { return tlab.settled_bytes.has_value(); });
}

void ThreadLedger::idle(Cycle cycle) {
  std::erase_if(open_, [&](const Tlab& tlab) { return tlab.cycle < cycle && tlab.settled_bytes; });
}

void ThreadLedger::leave(const TlabLook& look, const Take& take) {
  settle(look, take);
  open_.clear();
  told_bytes_ = seen_bytes_;
  earlier_bytes_ = allocated_bytes();
  told_bytes_ = seen_bytes_ = 0;
  first_.reset();
}

int64_t ThreadLedger::allocated_bytes() const {
  const int64_t now = last_ ? last_->state.allocated_bytes() : std::max(told_bytes_, seen_bytes_);
  return earlier_bytes_ + now - (first_ ? first_->allocated_bytes() : 0);
}

}  // namespace jvmscope::capture
