#include "userspace/capture/pause_phases.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "userspace/base/text.hpp"
#include "userspace/capture/pause_decoder.hpp"

namespace jvmscope::capture {
namespace {

std::string trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return valid_utf8(text.substr(0, text.find_last_not_of(' ') + 1));
}

}  // namespace

void PausePhases::add(const phase_event& mark) {
  const auto time_ns = static_cast<int64_t>(mark.time_ns);
  if (mark.mark == MARK_PAUSE_NAME) {
    pause_name_ = trimmed(text_of(mark.name));
  } else if (mark.mark == MARK_PHASE_BEGIN) {
    records::Phase& phase = timed_.emplace_back();
    phase.set_name(trimmed(text_of(mark.name)));
    phase.set_depth(static_cast<int32_t>(open_.size()));
    phase.set_start_ns(time_ns);
    open_.push_back(timed_.size() - 1);
  } else if (!open_.empty()) {
    records::Phase& phase = timed_[open_.back()];
    phase.set_total_ns(time_ns - phase.start_ns());
    open_.pop_back();
  }
}

void PausePhases::add(const worker_times_event& times) {
  // Arrays of counts look just like those of times, and "GC Worker Start" and "End" are moments and not durations.
  const std::string_view title = text_of(times.title);
  const size_t unit = title.find("(ms)");
  if (unit == std::string_view::npos || title.starts_with("GC Worker Start") || title.starts_with("GC Worker End"))
    return;

  records::Phase phase;
  phase.set_name(trimmed(title.substr(0, unit)));
  for (const uint64_t bits : std::span(times.seconds).first(std::min<size_t>(times.count, MAX_WORKERS))) {
    // A worker that took no part has -1.
    const auto seconds = std::bit_cast<double>(bits);
    if (seconds >= 0 && seconds < 1e6) phase.add_worker_ns(std::llround(seconds * 1e9));
  }
  if (phase.worker_ns().empty()) return;
  phase.set_total_ns(std::ranges::max(phase.worker_ns()));
  by_worker_.push_back(std::move(phase));
}

void PausePhases::write(const safepoint_event& safepoint, records::Pause& pause) const {
  if (!pause.has_collection()) return;
  // JDK 11 has one operation for all the pauses of ZGC.
  constexpr std::string_view prefix = "Pause ";
  if (pause.operation() == "ZOperation" && pause_name_.starts_with(prefix)) {
    pause.mutable_collection()->set_name(pause_name_.substr(prefix.size()));
  }
  // Where G1's remark and cleanup share one, a cleanup that a full collection has overtaken differs only in its timer.
  if (!timed_.empty() && (timed_[0].name() == "Pause Cleanup" || timed_[0].name() == "GC cleanup"))
    pause.mutable_collection()->set_name("Cleanup");

  for (size_t i = 0; i < timed_.size(); ++i) {
    if (std::ranges::find(open_, i) != open_.end()) continue;
    records::Phase& phase = *pause.add_phases() = timed_[i];
    phase.set_start_ns(phase.start_ns() - static_cast<int64_t>(safepoint.begin_ns));
  }
  // JDK 8 never clears the array of a phase that does not run.
  for (const records::Phase& phase : by_worker_) {
    if (phase.total_ns() > 0 && phase.total_ns() <= pause.total_ns()) *pause.add_phases() = phase;
  }
}

}  // namespace jvmscope::capture
