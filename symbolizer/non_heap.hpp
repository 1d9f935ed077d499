// Where the JVM keeps the sizes of metaspace and the code cache, and its counts of classes.
#pragma once

#include "symbolizer/heap.hpp"

namespace jvmscope::symbolizer {

struct NonHeap {
  /// These read 0 where they come from counters that the JVM first sets at its first collection.
  Pool metaspace;
  Pool code_cache;
  Gauge classes_loaded;
  Gauge classes_unloaded;
};

/// What cannot be found is left unknown.
NonHeap find_non_heap(const Memory& memory, const Libjvm& libjvm, const VmStructs& structs,
                      const PerfCounters& counters);

}  // namespace jvmscope::symbolizer
