#include "userspace/analysis/pause_statistics.hpp"

#include <algorithm>

namespace jvmscope::analysis {
namespace {

constexpr size_t max_kinds = 100;
const std::string no_cause;

void add_cpu(Kind& kind, int64_t cpu_ns) {
  if (!kind.cpu_ns) kind.cpu_ns = 0;
  add_saturating(*kind.cpu_ns, cpu_ns);
}

}  // namespace

// Kinds repeat or come round in a cycle, so the search starts where the last one ended.
Kind& Kinds::find(const std::string& name, const std::string& cause, records::Collection::Scope scope) {
  for (size_t tried = 0; tried < kinds_.size(); ++tried) {
    Kind& kind = kinds_[last_];
    if (kind.scope == scope && kind.name == name && kind.cause == cause) return kind;
    if (++last_ == kinds_.size()) last_ = 0;
  }
  if (kinds_.size() == max_kinds) kinds_.push_back({"(other kinds)", "", records::Collection::UNKNOWN_SCOPE});
  if (kinds_.size() < max_kinds) kinds_.push_back({name, cause, scope});
  last_ = kinds_.size() - 1;
  return kinds_.back();
}

void Kinds::merge(const Kinds& other) {
  for (const Kind& theirs : other.kinds_) {
    Kind& ours = find(theirs.name, theirs.cause, theirs.scope);
    ours.durations.merge(theirs.durations);
    ours.untimed += theirs.untimed;
    if (theirs.cpu_ns) add_cpu(ours, *theirs.cpu_ns);
  }
}

void LongestStops::add(LongStop stop) {
  const auto place = std::ranges::upper_bound(stops_, stop.length, std::greater(), &LongStop::length);
  stops_.insert(place, std::move(stop));
  if (stops_.size() > kept) stops_.pop_back();
}

void PauseStatistics::add(const records::Pause& pause, const ClockTime& end) {
  const records::Collection& collection = pause.collection();
  const auto stop = stop_time(pause);
  if (pause.has_collection()) {
    collections.find(collection.name(), collection.cause(), collection.scope()).durations.add(gc_time(pause));
    if (!stop) return;
    gc_stops.add(*stop);
    known_stops += pause.has_total_ns() ? 1 : 0;
    if (longest_gc.admits(*stop)) longest_gc.add({end, *stop, collection.name(), collection.cause(), pause.line()});
  } else if (pause.has_total_ns()) {
    safepoints.find(pause.operation(), no_cause, collection.scope()).durations.add(Duration(pause.total_ns()));
  }
  if (stop && longest.admits(*stop)) {
    longest.add(
        {end, *stop, pause.has_collection() ? collection.name() : pause.operation(), collection.cause(), pause.line()});
  }
}

void PauseStatistics::add(const records::ConcurrentPhase& phase) {
  Kind& kind = concurrent.find(phase.name(), phase.cause(), phase.cycle());
  if (phase.has_duration_ns()) {
    kind.durations.add(Duration(phase.duration_ns()));
  } else {
    ++kind.untimed;
  }
  if (phase.has_cpu_ns()) add_cpu(kind, phase.cpu_ns());
}

void PauseStatistics::merge(const PauseStatistics& other) {
  collections.merge(other.collections);
  safepoints.merge(other.safepoints);
  concurrent.merge(other.concurrent);
  stalls.merge(other.stalls);
  gc_stops.merge(other.gc_stops);
  known_stops += other.known_stops;
  for (const LongStop& stop : other.longest.all()) longest.add(stop);
  for (const LongStop& stop : other.longest_gc.all()) longest_gc.add(stop);
}

// Some worst window ends where a pause does: sliding it there from anywhere else loses nothing.
void WorstWindows::add(Duration end, Duration length) {
  const Duration before = marks_.empty() ? Duration() : marks_.back().paused_after;
  int64_t sum = before.count();
  add_saturating(sum, std::max<int64_t>(length.count(), 0));
  const Duration after(sum);
  // Logs are stamped to the millisecond. Joining pauses within one bounds the marks that a minute can hold.
  if (!marks_.empty() && end.count() >> 20 == marks_.back().end.count() >> 20) {
    marks_.back() = {end, marks_.back().paused_before, after};
  } else {
    marks_.push_back({end, before, after});
  }

  for (size_t i = 0; i < windows_.size(); ++i) {
    Window& window = windows_[i];
    const Duration start = end - window.length;
    while (marks_[oldest_[i]].end <= start) ++oldest_[i];
    const Mark& first = marks_[oldest_[i]];
    const Duration paused =
        after - first.paused_after + std::min(first.paused_after - first.paused_before, first.end - start);
    if (paused > window.paused && window.paused < window.length)
      window = {window.length, std::min(paused, window.length), end};
  }

  if (const size_t unused = oldest_.back(); unused > 256 && unused > marks_.size() / 2) {
    marks_.erase(marks_.begin(), marks_.begin() + static_cast<ptrdiff_t>(unused));
    for (size_t& oldest : oldest_) oldest -= unused;
  }
}

}  // namespace jvmscope::analysis
