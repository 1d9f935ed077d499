#include "userspace/capture/pause_lanes.hpp"

#include <algorithm>

#include "userspace/base/text.hpp"
#include "userspace/capture/microstates.hpp"
#include "userspace/capture/pause_decoder.hpp"

namespace jvmscope::capture {

using records::Stretch;

/// Writes the lane of one thread between two moments.
class PauseLanes::LaneWriter {
 public:
  LaneWriter(const Tenancies& tenancies, records::Pause& pause, records::PauseThread& lane, uint64_t begin_ns,
             uint64_t end_ns)
      : tenancies_(tenancies), pause_(pause), lane_(lane), begin_ns_(begin_ns), end_ns_(end_ns) {}

  void write(const Thread& thread, const thread_counts& before, const thread_counts& after) {
    position_ns_ = std::clamp<uint64_t>(thread.steps.front().span.since_ns, begin_ns_, end_ns_);
    lane_.set_start_ns(static_cast<int64_t>(position_ns_ - begin_ns_));
    for (const Step& step : thread.steps) add(step);

    // Its last state lasts to the end.
    Step tail{{}, thread.open_block};
    tail.span.state = thread.steps.back().span.next_state;
    tail.span.until_ns = end_ns_;
    tail.span.cpu = UINT16_MAX;
    tail.span.excluded_ns = tail.span.state == STATE_THROTTLED ? end_ns_ : 0;
    add(tail);

    split_cpu(states_, before.cpu_time, after.cpu_time);
    lane_.mutable_states_ns()->Add(states_.begin(), states_.end());
    lane_.set_ticked_user_ns(static_cast<int64_t>(after.cpu_time.user_ns - before.cpu_time.user_ns));
    lane_.set_ticked_system_ns(static_cast<int64_t>(after.cpu_time.system_ns - before.cpu_time.system_ns));
    lane_.set_minor_faults(static_cast<int64_t>(after.minor_faults - before.minor_faults));
    lane_.set_major_faults(static_cast<int64_t>(after.major_faults - before.major_faults));
  }

 private:
  void add(const Step& step) {
    const span_event& span = step.span;
    const uint64_t until_ns = std::clamp<uint64_t>(span.until_ns, position_ns_, end_ns_);
    const uint64_t length = until_ns - std::exchange(position_ns_, until_ns);
    const uint64_t excluded = std::min<uint64_t>(span.excluded_ns, length);

    if (span.state == STATE_RUNNING) {
      append(span.reclaiming != 0 ? Stretch::RECLAIMING : Stretch::RUNNING, records::USER, length - excluded);
      append(Stretch::STOLEN, records::RUNQUEUE, excluded);
    } else if (span.state <= STATE_THROTTLED) {
      append(Stretch::THROTTLED, records::THROTTLED, excluded);
      add_wait(span.cpu, until_ns - length + excluded, until_ns);
    } else {
      append(blocked_activity(step), microstate_of(span.state, records::VM), length, step.block);
    }
  }

  static Stretch::Activity blocked_activity(const Step& step) {
    const span_event& span = step.span;
    if (span.reclaiming != 0) return Stretch::RECLAIMING;
    if (span.state == STATE_FAULT) return Stretch::FAULTING;
    if (span.state == STATE_IO || step.block) return Stretch::BLOCKED;
    return span.state == STATE_SLEEP && span.napping != 0 ? Stretch::NAPPING : Stretch::IDLE;
  }

  void append(Stretch::Activity activity, records::Microstate state, uint64_t ns, std::optional<uint32_t> detail = {}) {
    if (ns == 0) return;
    states_[state] += static_cast<int64_t>(ns);
    Stretch* last = lane_.stretches().empty() ? nullptr : &*lane_.mutable_stretches()->rbegin();
    const bool continues = last != nullptr && last->activity() == activity && !last->has_detail() && !detail;
    Stretch& stretch = continues ? *last : *lane_.add_stretches();
    stretch.set_activity(activity);
    stretch.set_ns(stretch.ns() + static_cast<int64_t>(ns));
    if (detail) stretch.set_detail(*detail);
  }

  /// Whatever no tenancy covers, the CPU was waking up or had only short visitors.
  void add_wait(uint32_t cpu, uint64_t from_ns, uint64_t to_ns) {
    if (const auto on_cpu = tenancies_.find(cpu); on_cpu != tenancies_.end()) {
      auto tenancy = std::ranges::upper_bound(on_cpu->second, from_ns, {}, &tenancy_event::until_ns);
      for (; tenancy != on_cpu->second.end() && tenancy->since_ns < to_ns && from_ns < to_ns; ++tenancy) {
        const uint64_t start_ns = std::max<uint64_t>(tenancy->since_ns, from_ns);
        const uint64_t end_ns = std::clamp<uint64_t>(tenancy->until_ns, start_ns, to_ns);
        append(Stretch::RUNQUEUE, records::RUNQUEUE, start_ns - from_ns);
        append(Stretch::RUNQUEUE, records::RUNQUEUE, end_ns - start_ns, index_of(*tenancy));
        from_ns = end_ns;
      }
    }
    append(Stretch::RUNQUEUE, records::RUNQUEUE, to_ns - from_ns);
  }

  uint32_t index_of(const tenancy_event& tenancy) {
    const std::string thread = valid_utf8(text_of(tenancy.thread));
    const auto found = std::ranges::find_if(pause_.holders(), [&](const records::CpuHolder& known) {
      return known.tid() == tenancy.tid && known.thread() == thread;
    });
    if (found != pause_.holders().end()) return found - pause_.holders().begin();

    records::CpuHolder& added = *pause_.add_holders();
    added.set_pid(tenancy.pid);
    added.set_tid(tenancy.tid);
    added.set_process(valid_utf8(text_of(tenancy.process)));
    added.set_thread(thread);
    return pause_.holders_size() - 1;
  }

  const Tenancies& tenancies_;
  records::Pause& pause_;
  records::PauseThread& lane_;
  uint64_t begin_ns_;
  uint64_t end_ns_;
  uint64_t position_ns_ = 0;
  StateTimes states_{};
};

void PauseLanes::add(const span_event& span) {
  Thread& thread = threads_[span.origin.serial];
  thread.steps.push_back({span, std::exchange(thread.open_block, std::nullopt)});
}

void PauseLanes::add(uint64_t serial, records::Block block) {
  // A thread that keeps blocking mostly does so in one place.
  const auto same = [&](const records::Block& known) {
    return known.file() == block.file() && std::ranges::equal(known.kernel_stack(), block.kernel_stack());
  };
  const auto found = std::ranges::find_if(blocks_, same);
  threads_[serial].open_block = found - blocks_.begin();
  if (found == blocks_.end()) blocks_.push_back(std::move(block));
}

std::optional<uint64_t> PauseLanes::arrival_of(const Thread& thread, const safepoint_event& safepoint) {
  const span_event& first = thread.steps.front().span;
  const bool was_active = first.state <= STATE_THROTTLED || first.state >= STATE_IO;
  if (!was_active || first.since_ns > safepoint.begin_ns) return std::nullopt;

  // A thread in native code was never in the way, unless it was seen in Java first.
  bool seen_unsafe = false;
  for (const Step& step : thread.steps) {
    const uint8_t stance = step.span.stance;
    if (stance == STANCE_BLOCKED || (stance == STANCE_IN_NATIVE && seen_unsafe)) {
      return std::min(step.span.until_ns, safepoint.reached_ns);
    }
    if (stance == STANCE_IN_NATIVE) return std::nullopt;
    seen_unsafe |= stance == STANCE_UNSAFE;
  }
  return seen_unsafe ? std::optional(safepoint.reached_ns) : std::nullopt;
}

uint64_t PauseLanes::write(const safepoint_event& safepoint, const Identify& identify, records::Pause& pause) {
  const uint64_t vm_thread = safepoint.origin.serial;
  // The VM thread was running when the safepoint began, and may never have left its CPU.
  if (auto& steps = threads_[vm_thread].steps; steps.empty()) steps.emplace_back().span.origin = safepoint.origin;
  pause.mutable_blocks()->Add(blocks_.begin(), blocks_.end());

  const uint64_t end_ns = safepoint.begin_ns + std::max<int64_t>(pause.total_ns(), 0);
  const Thread* straggler = nullptr;
  uint64_t last_arrival_ns = 0;
  for (const auto& [serial, thread] : threads_) {
    if (thread.steps.empty()) continue;
    if (const auto arrival = arrival_of(thread, safepoint); arrival > last_arrival_ns) {
      straggler = &thread;
      last_arrival_ns = *arrival;
    }
    records::PauseThread lane;
    if (!identify(thread.steps.front().span.origin, *lane.mutable_identity())) continue;
    if (serial == vm_thread) {
      LaneWriter(tenancies_, pause, lane, safepoint.begin_ns, end_ns)
          .write(thread, safepoint.counts_before, safepoint.counts_after);
    } else if (lane.identity().kind() == records::GC) {
      LaneWriter(tenancies_, pause, lane, safepoint.begin_ns, end_ns)
          .write(thread, thread.steps.front().span.counts, thread.steps.back().span.counts);
    } else {
      continue;
    }
    *pause.add_threads() = std::move(lane);
  }

  records::ThreadIdentity identity;
  if (straggler == nullptr || !identify(straggler->steps.front().span.origin, identity)) return 0;
  records::PauseThread& lane = *pause.mutable_straggler()->mutable_thread();
  *lane.mutable_identity() = std::move(identity);
  LaneWriter(tenancies_, pause, lane, safepoint.begin_ns,
             std::clamp<uint64_t>(last_arrival_ns, safepoint.begin_ns, end_ns))
      .write(*straggler, straggler->steps.front().span.counts, straggler->steps.back().span.counts);
  return straggler->steps.front().span.origin.serial;
}

}  // namespace jvmscope::capture
