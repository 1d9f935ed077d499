#include "userspace/capture/counters/pause_counts.hpp"

#include "userspace/capture/counters/counter_feed.hpp"

namespace jvmscope::capture {

using records::CountList;

void PauseCounts::add(const counters_event& event) {
  Thread& thread = threads_[event.origin.serial];
  thread.origin = event.origin;
  CountList& totals = thread.totals[static_cast<int64_t>(event.time_ns)] = counts_of(event.totals);
  while (!totals.empty() && totals.back() == records::Count()) totals.pop_back();
}

CountList PauseCounts::Thread::total_at(int64_t time_ns) const {
  const auto after = totals.upper_bound(time_ns);
  if (after == totals.begin()) return after->second;
  const auto before = std::prev(after);
  if (after == totals.end()) return before->second;

  const double part = static_cast<double>(time_ns - before->first) / static_cast<double>(after->first - before->first);
  CountList total = after->second.since(before->second);
  for (records::Count& rise : total) {
    for (int64_t* figure : {&rise.value, &rise.enabled_ns, &rise.running_ns})
      *figure = static_cast<int64_t>(static_cast<double>(*figure) * part);
  }
  return total += before->second;
}

void PauseCounts::write(const safepoint_event& safepoint, const PauseLanes::Identify& identify,
                        records::Pause& pause) const {
  if (threads_.empty()) return;
  const auto during = [&](const Thread& thread, int64_t start_ns, int64_t length_ns) {
    const int64_t from_ns = static_cast<int64_t>(safepoint.begin_ns) + start_ns;
    return thread.total_at(from_ns + length_ns).since(thread.total_at(from_ns));
  };
  std::map<int32_t, const Thread*> by_tid;
  for (const auto& [serial, thread] : threads_) {
    if (records::ThreadIdentity identity; identify(thread.origin, identity)) by_tid[identity.tid()] = &thread;
  }

  // A thread whose role the kernel side did not know yet sends its totals too, and has no lane.
  std::vector<const Thread*> in_pause;
  for (records::PauseThread& lane : *pause.mutable_threads()) {
    const auto found = by_tid.find(lane.identity().tid());
    if (found != by_tid.end())
      during(*in_pause.emplace_back(found->second), 0, pause.total_ns()).write(*lane.mutable_counts());
  }
  for (records::Phase& phase : *pause.mutable_phases()) {
    if (!phase.has_start_ns()) continue;
    CountList sum;
    for (const Thread* thread : in_pause) sum += during(*thread, phase.start_ns(), phase.total_ns());
    sum.write(*phase.mutable_counts());
  }
  if (!pause.has_card_scan()) return;
  for (records::ScanTask& task : *pause.mutable_card_scan()->mutable_tasks()) {
    const auto found = by_tid.find(task.tid());
    if (found != by_tid.end()) during(*found->second, task.start_ns(), task.total_ns()).write(*task.mutable_counts());
  }
}

}  // namespace jvmscope::capture
