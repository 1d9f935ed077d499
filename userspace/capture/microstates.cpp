#include "userspace/capture/microstates.hpp"

#include <algorithm>

namespace jvmscope::capture {
namespace {

using namespace records;

StateTimes read_times(const thread_slot& slot, const jvm_context* jvm, ThreadKind kind, int64_t now_ns) {
  StateTimes times{};
  for (uint8_t state = 0; state < STATE_COUNT; ++state) {
    times[microstate_of(state, kind)] += static_cast<int64_t>(slot.state_ns[state]);
  }
  // Being on a CPU that the hypervisor or an interrupt has taken is waiting for it.
  const auto cpu_ns = static_cast<int64_t>(slot.cpu_time.total_ns - slot.earlier_cpu_ns);
  times[RUNQUEUE] += times[USER] - cpu_ns;
  times[USER] = cpu_ns;

  const auto held = static_cast<int64_t>(jvm != nullptr ? held_ns(&slot, jvm, now_ns) : 0);
  times[microstate_of(STATE_STOPPED, kind)] += held;
  times[microstate_of(slot.state, kind)] += now_ns - static_cast<int64_t>(slot.since_ns) - held;
  return times;
}

}  // namespace

Microstate microstate_of(uint8_t state, ThreadKind kind) {
  constexpr std::array<Microstate, STATE_COUNT> microstates{USER, RUNQUEUE, THROTTLED, SAFEPOINT, LOCK,
                                                            WAIT, SLEEP,    IO,        FAULT};
  return state == STATE_STOPPED && kind != JAVA ? WAIT : microstates.at(state);
}

void split_cpu(StateTimes& times, const cpu_time& before, const cpu_time& after) {
  const bool ticked = after.user_ns + after.system_ns > before.user_ns + before.system_ns;
  const auto user = static_cast<double>(after.user_ns - (ticked ? before.user_ns : 0));
  const auto system = static_cast<double>(after.system_ns - (ticked ? before.system_ns : 0));
  if (system <= 0) return;
  const int64_t moved =
      std::min(times[USER], static_cast<int64_t>(static_cast<double>(times[USER]) * system / (user + system)));
  times[USER] -= moved;
  times[SYSTEM] += moved;
}

void MicrostateCounters::update(const thread_slot& slot, const jvm_context* jvm, ThreadKind kind,
                                int64_t previous_sample_ns, int64_t now_ns) {
  if (time_ns_ != 0 && previous_sample_ns > time_ns_) {
    totals_[state_] += previous_sample_ns - time_ns_;
    reading_[state_] += previous_sample_ns - time_ns_;
  }

  const StateTimes reading = read_times(slot, jvm, kind, now_ns);
  StateTimes added = reading.since(reading_);
  split_cpu(added, cpu_time_, slot.cpu_time);
  totals_ += added;

  reading_ = reading;
  cpu_time_ = slot.cpu_time;
  time_ns_ = now_ns;
  const bool still_held = jvm != nullptr && slot.held_in != 0 && slot.held_in == jvm->epoch;
  state_ = microstate_of(still_held ? uint8_t{STATE_STOPPED} : slot.state, kind);
}

}  // namespace jvmscope::capture
