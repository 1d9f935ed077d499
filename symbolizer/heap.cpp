#include "symbolizer/heap.hpp"

#include <algorithm>
#include <array>

#include "symbolizer/node.hpp"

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

Pool space_pool(const Node& space, std::string_view type) {
  const auto bound = [&](std::string_view name) { return space.gauge({fmt::format("{}::{}", type, name)}); };
  return {bound("_top") - bound("_bottom"), bound("_end") - bound("_bottom")};
}

// The survivor spaces swap roles at each collection, and the empty one adds nothing to what is used. Like the GC log,
// this counts only one of them as committed.
Heap generations(const Node& young, std::string_view young_type, std::string_view space_type, const Pool& old) {
  const auto space = [&](std::string_view name) {
    return space_pool(young.follow({fmt::format("{}::_{}_space", young_type, name)}), space_type);
  };
  Heap heap;
  heap.eden = space("eden");
  heap.survivor = {space("from").used + space("to").used, space("from").committed};
  heap.old = old;
  heap.whole = heap.eden + heap.survivor + old;
  return heap;
}

Heap serial_or_cms_heap(const Node& root, Collector collector, const PerfCounters& counters) {
  const Node both = root.member({"GenCollectedHeap::_gens"});  // An array, in JDK 8.
  const Node young =
      both.address() ? both.pointee() : root.follow({"GenCollectedHeap::_young_gen", "SerialHeap::_young_gen"});
  const Node old = both.address() ? both.plus(word_size).pointee()
                                  : root.follow({"GenCollectedHeap::_old_gen", "SerialHeap::_old_gen"});
  // CMS allocates from free lists, and publishes their sum only in its counters.
  const Pool old_pool =
      collector == Collector::cms
          ? Pool{Gauge::word(counters.find("sun.gc.generation.1.space.0.used")),
                 Gauge::word(counters.find("sun.gc.generation.1.space.0.capacity"))}
          : space_pool(old.follow({"TenuredGeneration::_the_space", "OneContigSpaceCardGeneration::_the_space"}),
                       "ContiguousSpace");
  return generations(young, "DefNewGeneration", "ContiguousSpace", old_pool);
}

Heap parallel_heap(const Node& root, const Flags& flags) {
  const Node old = root.follow({"ParallelScavengeHeap::_old_gen"}).follow({"PSOldGen::_object_space"});
  Heap heap = generations(root.follow({"ParallelScavengeHeap::_young_gen"}), "PSYoungGen", "MutableSpace",
                          space_pool(old, "MutableSpace"));
  // Eden is then a chunk for each node, and its top says nothing of the gaps.
  if (flags.is_on("UseNUMA")) heap.whole.used = heap.eden.used = {};
  return heap;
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
      heap = serial_or_cms_heap(root, collector, counters);
      break;
    case Collector::parallel:
      heap = parallel_heap(root, flags);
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
      heap.whole = space_pool(root.follow({"EpsilonHeap::_space"}), "ContiguousSpace");
      break;
    case Collector::unknown:
      break;
  }
  heap.collections = Gauge::narrow_word(root.member({"CollectedHeap::_total_collections"}).address());
  return heap;
}

}  // namespace jvmscope::symbolizer
