#include "userspace/analysis/gc_gates.hpp"

#include <algorithm>

namespace jvmscope::analysis {
namespace {

double nanoseconds(Duration duration) {
  return static_cast<double>(duration.count());
}

std::vector<LongStop> longer_than(Duration limit, const LongestStops& longest) {
  std::vector<LongStop> stops = longest.all();
  std::erase_if(stops, [&](const LongStop& stop) { return stop.length <= limit; });
  return stops;
}

}  // namespace

Result<std::vector<GateVerdict>> judge(const Gates& gates, const GcStatistics& statistics) {
  using enum GateVerdict::Gate;
  using enum GateVerdict::Basis;
  const PauseStatistics& pauses = statistics.pauses;
  if (gates.any() && statistics.pauses_are_missing()) {
    return fail(
        "the gates cannot be judged: the source shows no pauses. ZGC logs them under -Xlog:gc*, and `jvmscope doctor` "
        "tells what a live JVM needs");
  }
  const auto basis = pauses.known_stops == pauses.gc_stops.count() ? stopped_time
                     : pauses.known_stops == 0                     ? GateVerdict::Basis::gc_time
                                                                   : both;
  const Distribution others = pauses.safepoints.sum();

  std::vector<GateVerdict> verdicts;
  if (gates.max_pause) {
    verdicts.push_back({max_pause, basis, nanoseconds(*gates.max_pause),
                        nanoseconds(std::max(pauses.gc_stops.max(), others.max())),
                        longer_than(*gates.max_pause, pauses.longest)});
  }
  if (gates.max_p99) {
    verdicts.push_back({max_p99, basis, nanoseconds(*gates.max_p99), nanoseconds(pauses.gc_stops.percentile(99))});
    if (verdicts.back().exceeded()) verdicts.back().offenders = longer_than(*gates.max_p99, pauses.longest_gc);
  }
  if (gates.max_overhead) {
    if (statistics.elapsed.value_or(Duration()) <= Duration()) {
      return fail(
          "--max-overhead cannot be judged: the log has no time stamps. Add -XX:+PrintGCTimeStamps, or the decorator "
          "uptime");
    }
    const double stopped = nanoseconds(pauses.gc_stops.total()) + nanoseconds(others.total());
    verdicts.push_back({max_overhead, basis, *gates.max_overhead, stopped / nanoseconds(*statistics.elapsed)});
    if (verdicts.back().exceeded()) verdicts.back().offenders = pauses.longest.all();
  }
  // Lost pauses can only add to the longest and to the overhead, so an excess of those stands.
  const auto is_proof = [](const GateVerdict& verdict) { return verdict.exceeded() && verdict.gate != max_p99; };
  if (statistics.has_gaps && gates.any() && std::ranges::none_of(verdicts, is_proof)) {
    return fail("the gates cannot be judged: some pauses were lost, and may have been the longest");
  }
  return verdicts;
}

}  // namespace jvmscope::analysis
