// Where each collector keeps the sizes of its heap.
#pragma once

#include "symbolizer/flags.hpp"
#include "symbolizer/gauge.hpp"
#include "symbolizer/perf_counters.hpp"

namespace jvmscope::symbolizer {

enum class Collector { unknown, serial, parallel, cms, g1, zgc, shenandoah, epsilon };

Collector collector_of(const Flags& flags);

/// Empty for an unknown one.
std::string_view name_of(Collector collector);

struct Pool {
  Gauge used;
  Gauge committed;

  Pool operator+(const Pool& other) const { return {used + other.used, committed + other.committed}; }
};

struct Heap {
  Pool whole;

  // Unknown for a collector that has no generations, or does not export them.
  Pool eden;
  Pool survivor;
  Pool old;

  /// G1 counts a region as used only once threads are done with it, which for the last ones is inside the pause. This
  /// is its count, to be read again at Moment::heap_counted. Null for other collectors.
  Address late_used;

  /// Rises with every collection, and with the cleanup pause of G1.
  Gauge collections;
};

/// What cannot be found is left unknown.
Heap find_heap(const Memory& memory, const VmStructs& structs, const Flags& flags, const PerfCounters& counters);

}  // namespace jvmscope::symbolizer
