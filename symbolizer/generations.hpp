// The spaces of Serial, CMS and Parallel, which keep each generation in one piece.
#pragma once

#include "symbolizer/heap.hpp"
#include "symbolizer/node.hpp"

namespace jvmscope::symbolizer {

struct Generations {
  struct Space {
    Gauge bottom;
    Gauge top;  // Unknown for the old space of CMS, which allocates from free lists.
    Gauge end;
  };

  Space eden;
  Space from;  // The two survivor spaces, as they stood when they were found. They swap roles at each collection.
  Space to;
  Space old;
};

/// `heap` is the CollectedHeap. Nothing for any other collector.
std::optional<Generations> find_generations(const Node& heap, Collector collector);

}  // namespace jvmscope::symbolizer
