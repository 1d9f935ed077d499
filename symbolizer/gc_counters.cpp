#include "symbolizer/gc_counters.hpp"

namespace jvmscope::symbolizer {

GcCounters find_gc_counters(const Hotspot& jvm) {
  const auto counter = [&](std::string_view name) { return Gauge::word(jvm.counters().find(name)); };
  const auto of_collector = [&](int index, std::string_view name) {
    return counter(fmt::format("sun.gc.collector.{}.{}", index, name));
  };

  GcCounters counters;
  if (!jvm.objects().layout().moves_concurrently) {
    counters.young_collections = of_collector(0, "invocations");
    counters.full_collections = of_collector(1, "invocations");
    counters.last_promoted_bytes = counter("sun.gc.policy.promoted");
  }
  // Shenandoah's first collector times its concurrent phases.
  for (int index = jvm.collector() == Collector::shenandoah ? 1 : 0; index < 3; ++index) {
    if (!of_collector(index, "time")) continue;
    const bool first = !counters.pauses;
    counters.pauses = first ? of_collector(index, "invocations") : counters.pauses + of_collector(index, "invocations");
    counters.pause_ns = first ? of_collector(index, "time") : counters.pause_ns + of_collector(index, "time");
  }

  counters.safepoints = counter("sun.rt.safepoints");
  counters.reach_ns = counter("sun.rt.safepointSyncTime");
  counters.rises_at_safepoint_end = jvm.counters().find("sun.rt.safepointTime");
  // Since JDK 13, which also did away with the linked list of threads, that counter leaves out reaching the safepoint.
  const Gauge safepoint_ns = Gauge::word(counters.rises_at_safepoint_end);
  counters.stopped_ns = jvm.structs().has("Threads::_thread_list") ? safepoint_ns : safepoint_ns + counters.reach_ns;

  counters.cause = jvm.counters().find("sun.gc.cause");
  counters.last_cause = jvm.counters().find("sun.gc.lastCause");
  return counters;
}

}  // namespace jvmscope::symbolizer
