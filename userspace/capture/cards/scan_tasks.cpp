#include "userspace/capture/cards/scan_tasks.hpp"

#include <algorithm>

#include "userspace/capture/pause_decoder.hpp"

namespace jvmscope::capture {

void ScanTasks::add(const card_scan_event& event) {
  if (event.ends == 0) {
    open_[event.origin.serial] = event;
  } else if (const auto begin = open_.extract(event.origin.serial)) {
    finished_.emplace_back(begin.mapped(), event);
  }
}

void ScanTasks::add(const worker_times_event& counts) {
  if (!text_of(counts.title).starts_with("Scanned Cards")) return;
  scanned_cards_ = 0;
  for (const uint64_t cards : std::span(counts.seconds).first(std::min<size_t>(counts.count, MAX_WORKERS))) {
    if (cards <= UINT32_MAX) *scanned_cards_ += static_cast<int64_t>(cards);  // A worker that took no part has -1.
  }
}

void ScanTasks::write(const safepoint_event& safepoint, const PauseLanes::Identify& identify,
                      records::Pause& pause) const {
  if (pause.collection().scope() != records::Collection::YOUNG) return;
  if (scanned_cards_) {
    pause.mutable_card_scan()->set_method(records::CardScan::REMEMBERED_SETS);
    pause.mutable_card_scan()->set_dirty_cards(*scanned_cards_);
  }
  if (!open_.empty()) return;  // The probes came or went in the middle of it.
  for (const auto& [begin, end] : finished_) {
    records::ScanTask& task = *pause.mutable_card_scan()->add_tasks();
    if (records::ThreadIdentity identity; identify(begin.origin, identity)) task.set_tid(identity.tid());
    task.set_start_ns(static_cast<int64_t>(begin.time_ns - safepoint.begin_ns));
    task.set_total_ns(static_cast<int64_t>(end.time_ns - begin.time_ns));
    task.set_running_ns(std::clamp<int64_t>(static_cast<int64_t>(end.ran_ns - begin.ran_ns), 0, task.total_ns()));
  }
}

}  // namespace jvmscope::capture
