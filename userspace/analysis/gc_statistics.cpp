#include "userspace/analysis/gc_statistics.hpp"

#include <algorithm>

#include "userspace/records/flags.hpp"

namespace jvmscope::analysis {

using namespace std::chrono_literals;
using records::Record;

void GcRun::add(const Record& record) {
  if (record.has_description()) {
    process = record.description();
    heap.set_collector(jvm().collector());
  }
  // These two come even if the stretch that was asked for starts later or ends earlier.
  if (record.has_description() || record.has_end()) return;
  if (!start_ns_)
    start_ns_ = record.time_ns() - std::max(record.pause().total_ns(), record.pause().collection().gc_ns());
  length = process.clock() == records::Process::NONE ? length + 1ms
                                                     : std::max(length, Duration(record.time_ns() - *start_ns_));

  switch (record.body_case()) {
    case Record::kPause:
      return add(record.pause());
    case Record::kConcurrent:
      pauses.add(record.concurrent());
      return heap.add(length, record.concurrent());
    case Record::kSample:
      return heap.add(length, record.sample());
    case Record::kStall:
      return pauses.stalls.add(Duration(record.stall().duration_ns()));
    default:
      return;
  }
}

void GcRun::add(const records::Pause& pause) {
  pauses.add(pause, clock_time(length));
  if (!pause.has_collection()) return;
  const Duration duration = gc_time(pause);
  windows.add(length, duration);
  longest_pauses.add(length, duration.count());
  heap.add(length, pause);
  note_idle_time(pause);

  const records::GcFailure failure = pause.collection().failure();
  if (failure == records::NO_FAILURE || !records::GcFailure_IsValid(failure)) return;
  Failures& tally = failures[failure];
  if (tally.count++ == 0) tally.first = clock_time(length);
  add_saturating(tally.total_ns, duration.count());
}

void GcRun::note_idle_time(const records::Pause& pause) {
  const records::CpuTimes& times = pause.collection().cpu();
  const Duration real = times.has_real_ns() ? Duration(times.real_ns()) : gc_time(pause);
  // A log's CPU times are in hundredths of a second, so a short pause may well show none.
  if (real < 50ms || (!times.has_real_ns() && pause.threads().empty())) return;
  int64_t cpu_ns = times.user_ns();
  add_saturating(cpu_ns, times.system_ns());
  for (const records::PauseThread& thread : pause.threads()) {
    if (times.has_real_ns() || thread.states_ns_size() <= records::SYSTEM) continue;
    add_saturating(cpu_ns, thread.states_ns(records::USER));
    add_saturating(cpu_ns, thread.states_ns(records::SYSTEM));
  }
  const Duration cpu(std::max<int64_t>(cpu_ns, 0));
  if (cpu > real / 2 - 10ms) return;
  ++idle.count;
  add_saturating(idle.idle_ns, (real - cpu).count());
  if (real - cpu > idle.worst_real - idle.worst_cpu) idle = {idle.count, idle.idle_ns, clock_time(length), real, cpu};
}

std::optional<int64_t> GcRun::flag(std::string_view name) const {
  return records::integer_flag(jvm(), name);
}

std::optional<Duration> GcRun::elapsed() const {
  return process.clock() == records::Process::NONE ? std::nullopt : std::optional(length);
}

ClockTime GcRun::clock_time(Duration since_start) const {
  return {start_ns_.value_or(0) + since_start.count(), process.clock(), process.utc_offset_s()};
}

bool GcRun::pauses_are_missing() const {
  const bool is_blind = jvm().tier() == records::Jvm::NO_PAUSES || jvm().tier() == records::Jvm::LOG;
  return is_blind && pauses.collections.all().empty();
}

std::optional<int64_t> GcRun::max_heap() const {
  const auto bytes = heap.max_bytes ? heap.max_bytes : flag("MaxHeapSize");
  return bytes > 0 ? bytes : std::nullopt;
}

void GcStatistics::add(const Record& record) {
  if (record.has_loss()) return;
  const auto run = open_.try_emplace(records::ProcessKey(record.process())).first;
  run->second.add(record);
  if (record.has_end()) close(run);
}

void GcStatistics::close(OpenRuns::iterator open) {
  auto ended = open_.extract(open);
  if (ended.mapped().empty()) return;
  GcRun& run = runs.emplace_back(std::move(ended.mapped()));
  run.number = ++run_count;
  run.heap.finish();
  if (!run.elapsed()) run.heap.allocated.time = run.heap.promoted.time = Duration();
  timeless_ |= !run.elapsed();
  elapsed = timeless_ ? std::nullopt : std::optional(elapsed.value_or(Duration()) + run.length);
  pauses.merge(run.pauses);
  allocated.merge(run.heap.allocated);
  promoted.merge(run.heap.promoted);
  if (timeless_) allocated.time = promoted.time = Duration();
  if (runs.size() > kept_runs) runs.pop_front();
}

void GcStatistics::finish() {
  while (!open_.empty()) close(open_.begin());
}

bool GcStatistics::pauses_are_missing() const {
  return pauses.collections.all().empty() && std::ranges::all_of(runs, &GcRun::pauses_are_missing);
}

const GcRun* GcStatistics::main_run() const {
  const auto most = std::ranges::max_element(
      runs, {}, [](const GcRun& run) { return run.heap.heap.count() + run.longest_pauses.count(); });
  return most == runs.end() ? nullptr : &*most;
}

}  // namespace jvmscope::analysis
