// The performance counters that tell of collections and safepoints.
#pragma once

#include "symbolizer/hotspot.hpp"

namespace jvmscope::symbolizer {

/// Each is unknown or null under -XX:-UsePerfData.
struct GcCounters {
  Gauge young_collections;
  Gauge full_collections;
  Gauge pauses;  // Of every kind, the steps of a concurrent cycle included.
  Gauge pause_ns;
  Gauge last_promoted_bytes;  // Parallel only.

  Gauge safepoints;  // Rises as one begins.
  Gauge reach_ns;
  Gauge stopped_ns;
  Address rises_at_safepoint_end;

  Address cause;
  Address last_cause;
};

GcCounters find_gc_counters(const Hotspot& jvm);

}  // namespace jvmscope::symbolizer
