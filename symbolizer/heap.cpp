#include "symbolizer/heap.hpp"

#include <algorithm>
#include <array>

#include "symbolizer/generations.hpp"

namespace jvmscope::symbolizer {
namespace {

struct KnownCollector {
  Collector collector;
  std::string_view flag;
  std::string_view name;
};

constexpr std::array known_collectors{
    KnownCollector{Collector::g1, "UseG1GC", "G1"},
    KnownCollector{Collector::parallel, "UseParallelGC", "Parallel"},
    KnownCollector{Collector::cms, "UseConcMarkSweepGC", "CMS"},
    KnownCollector{Collector::zgc, "UseZGC", "ZGC"},
    KnownCollector{Collector::shenandoah, "UseShenandoahGC", "Shenandoah"},
    KnownCollector{Collector::epsilon, "UseEpsilonGC", "Epsilon"},
    KnownCollector{Collector::serial, "UseSerialGC", "Serial"},
};

Pool pool_of(const Generations::Space& space) {
  return {space.top - space.bottom, space.end - space.bottom};
}

Heap generational_heap(const Generations& spaces, const Flags& flags, const PerfCounters& counters) {
  Heap heap;
  heap.eden = pool_of(spaces.eden);
  // With a chunk for each node, the top of Parallel's eden says nothing of the gaps.
  if (collector_of(flags) == Collector::parallel && flags.is_on("UseNUMA")) heap.eden.used = {};
  // The empty survivor space adds nothing to what is used. Like the GC log, this counts only one of them as committed.
  heap.survivor = {pool_of(spaces.from).used + pool_of(spaces.to).used, pool_of(spaces.from).committed};
  // CMS publishes the sum of its free lists only in its counters.
  heap.old = collector_of(flags) == Collector::cms
                 ? Pool{Gauge::word(counters.find("sun.gc.generation.1.space.0.used")),
                        Gauge::word(counters.find("sun.gc.generation.1.space.0.capacity"))}
                 : pool_of(spaces.old);
  heap.whole = heap.eden + heap.survivor + heap.old;
  return heap;
}

Pool epsilon_pool(const Node& root) {
  const Node space = root.follow({"EpsilonHeap::_space"});
  return pool_of({space.gauge({"ContiguousSpace::_bottom"}), space.gauge({"ContiguousSpace::_top"}),
                  space.gauge({"ContiguousSpace::_end"})});
}

Heap g1_heap(const Node& root) {
  const Node sizes = root.follow({"G1CollectedHeap::_monitoring_support", "G1CollectedHeap::_g1mm"});
  const auto pool = [&](std::string_view name, std::string_view older_name) {
    const auto gauge = [&](std::string_view what) {
      return sizes.gauge({fmt::format("G1MonitoringSupport::_{}_{}", name, what),
                          fmt::format("G1MonitoringSupport::_{}_{}", older_name, what)});
    };
    return Pool{gauge("used"), gauge("committed")};
  };
  Heap heap;
  heap.eden = pool("eden_space", "eden");
  heap.survivor = pool("survivor_space", "survivor");
  heap.old = pool("old_gen", "old");
  const Node allocator = root.follow({"G1CollectedHeap::_allocator"});
  heap.late_used = allocator.address() ? allocator.member({"G1Allocator::_summary_bytes_used"}).address()
                                       : root.member({"G1CollectedHeap::_summary_bytes_used"}).address();
  heap.whole = {Gauge::word(heap.late_used), heap.eden.committed + heap.survivor.committed + heap.old.committed};
  return heap;
}

Pool zgc_pool(const Node& root, const Memory& memory, const VmStructs& structs, const Flags& flags) {
  // While there were two kinds, the classes of the older one began with X.
  if (structs.has("XHeap::_page_allocator") && !flags.is_on("ZGenerational")) {
    const Node allocator = root.member({"XCollectedHeap::_heap"}).member({"XHeap::_page_allocator"});
    return {allocator.gauge({"XPageAllocator::_used"}), allocator.gauge({"XPageAllocator::_capacity"})};
  }
  const Node allocator = root.member({"ZCollectedHeap::_heap"}).member({"ZHeap::_page_allocator"});
  if (!structs.has("ZPageAllocator::_partitions")) {
    const Node physical = allocator.member({"ZPageAllocator::_physical"});
    return {allocator.gauge({"ZPageAllocator::_used"}), physical.address()
                                                            ? physical.gauge({"ZPhysicalMemoryManager::_capacity"})
                                                            : allocator.gauge({"ZPageAllocator::_capacity"})};
  }

  // Since JDK 25 each NUMA node has a partition, a page apart.
  constexpr uint64_t stride = 4096;
  constexpr uint32_t max_nodes = 8;
  const uint32_t nodes = memory.read<uint32_t>(root.member({"ZNUMA::_count"}).address()).value_or(0);
  const Node first = allocator.member({"ZPageAllocator::_partitions"}).follow({"ZPerNUMAZPartition::_addr"});
  Pool pool;
  for (uint32_t node = 0; node < nodes && nodes <= max_nodes; ++node) {
    const Node partition = first.plus(node * stride);
    const Pool part{partition.gauge({"ZPartition::_used"}), partition.gauge({"ZPartition::_capacity"})};
    pool = node == 0 ? part : pool + part;
  }
  return pool;
}

Pool shenandoah_pool(const Node& root) {
  const Node global = root.follow({"ShenandoahHeap::_global_generation"});
  return {global.address() ? global.gauge({"ShenandoahGeneration::_used"}) : root.gauge({"ShenandoahHeap::_used"}),
          root.gauge({"ShenandoahHeap::_committed"})};
}

}  // namespace

Collector collector_of(const Flags& flags) {
  for (const KnownCollector& known : known_collectors) {
    if (flags.is_on(known.flag)) return known.collector;
  }
  // On a small machine JDK 8 falls to the serial collector without setting its flag.
  return flags.integer("UseParNewGC") ? Collector::serial : Collector::unknown;
}

std::string_view name_of(Collector collector) {
  const auto* found = std::ranges::find(known_collectors, collector, &KnownCollector::collector);
  return found == known_collectors.end() ? "" : found->name;
}

Heap find_heap(const Memory& memory, const VmStructs& structs, const Flags& flags, const PerfCounters& counters) {
  const Node root = Node(memory, structs).follow({"Universe::_collectedHeap"});
  Heap heap;
  switch (const Collector collector = collector_of(flags)) {
    case Collector::serial:
    case Collector::cms:
    case Collector::parallel:
      if (const auto spaces = find_generations(root, collector)) heap = generational_heap(*spaces, flags, counters);
      break;
    case Collector::g1:
      heap = g1_heap(root);
      break;
    case Collector::zgc:
      heap.whole = zgc_pool(root, memory, structs, flags);
      break;
    case Collector::shenandoah:
      heap.whole = shenandoah_pool(root);
      break;
    case Collector::epsilon:
      heap.whole = epsilon_pool(root);
      break;
    case Collector::unknown:
      break;
  }
  heap.collections = Gauge::narrow_word(root.member({"CollectedHeap::_total_collections"}).address());
  return heap;
}

}  // namespace jvmscope::symbolizer
