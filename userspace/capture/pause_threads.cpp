#include "userspace/capture/pause_threads.hpp"

#include <algorithm>

namespace jvmscope::capture {

StateTimes add_up_spans(std::span<const span_event> spans, int64_t begin_ns, int64_t end_ns) {
  const auto clip = [&](uint64_t time_ns) { return std::clamp(static_cast<int64_t>(time_ns), begin_ns, end_ns); };
  StateTimes times{};
  for (const span_event& span : spans) {
    const int64_t length = clip(span.until_ns) - clip(span.since_ns);
    const int64_t throttled = std::min(length, static_cast<int64_t>(span.throttled_ns));
    times[records::THROTTLED] += throttled;
    times[microstate_of(span.state == STATE_THROTTLED ? uint8_t{STATE_RUNNABLE} : span.state, records::VM)] +=
        length - throttled;
  }
  times[microstate_of(spans.back().next_state, records::VM)] += end_ns - clip(spans.back().until_ns);
  split_cpu(times, spans.front().cpu_time, spans.back().cpu_time);
  return times;
}

void PauseThreads::add(const span_event& span) {
  if (std::exchange(epoch_, span.epoch) != span.epoch) spans_.clear();
  spans_[span.serial].push_back(span);
}

void PauseThreads::finish(const safepoint_event& safepoint, const Identify& identify, records::Pause& pause) {
  auto all_spans = std::exchange(spans_, {});
  if (epoch_ != safepoint.epoch) all_spans.clear();
  if (safepoint.lost_spans != 0) return;

  // The VM thread was running when the safepoint began, and may never have left its CPU.
  if (auto& spans = all_spans[safepoint.vm_thread_serial]; spans.empty()) {
    span_event& span = spans.emplace_back();
    span.slot = safepoint.vm_thread_slot;
    span.state = span.next_state = STATE_RUNNING;
  }

  const auto begin_ns = static_cast<int64_t>(safepoint.begin_ns);
  const int64_t end_ns = begin_ns + std::max<int64_t>(pause.total_ns(), 0);
  for (const auto& [serial, spans] : all_spans) {
    records::PauseThread thread;
    if (!identify(spans.front().slot, serial, *thread.mutable_identity())) continue;
    if (serial != safepoint.vm_thread_serial && thread.identity().kind() != records::GC) continue;
    const StateTimes times = add_up_spans(spans, begin_ns, end_ns);
    thread.mutable_states_ns()->Add(times.begin(), times.end());
    *pause.add_threads() = std::move(thread);
  }
}

}  // namespace jvmscope::capture
