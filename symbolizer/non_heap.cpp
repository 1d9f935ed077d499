#include "symbolizer/non_heap.hpp"

#include "symbolizer/node.hpp"

namespace jvmscope::symbolizer {
namespace {

// The counters are only as fresh as the last collection, so symbols are preferred. Each release that has them keeps
// one count of words for classes and one for the rest.
Gauge metaspace_used(const Memory& memory, const Libjvm& libjvm, const PerfCounters& counters) {
  const auto words = [](Address first, Address second) {
    return (second ? Gauge::word(first) + Gauge::word(second) : Gauge::word(first)) * word_size;
  };
  const auto symbol = [&](std::string_view name) { return libjvm.address_of(name).value_or(Address()); };

  for (const char* array : {"_ZN12MetaspaceAux11_used_wordsE", "_ZN14MetaspaceUtils11_used_wordsE"}) {
    if (const Address first = symbol(array)) return words(first, first + word_size);
  }
  if (const Address other = symbol("_ZN9metaspace15RunningCounters22_used_nonclass_counterE")) {
    return words(other, symbol("_ZN9metaspace15RunningCounters19_used_class_counterE"));
  }
  // Since JDK 24 the count follows three pointers in a MetaspaceContext.
  const auto in_context = [&](std::string_view name) {
    return memory.follow(symbol(name)).map([](Address context) { return context + 3 * word_size; }).value_or(Address());
  };
  if (const Address other = in_context("_ZN9metaspace16MetaspaceContext23_nonclass_space_contextE")) {
    return words(other, in_context("_ZN9metaspace16MetaspaceContext20_class_space_contextE"));
  }
  return Gauge::word(counters.find("sun.gc.metaspace.used"));
}

// VMStructs stop at `_log2_segment_size`. The members after it are `_next_segment`, `_freelist`, `_last_insert_point`
// (not in JDK 8) and `_freelist_segments`.
Pool code_heap_pool(const Memory& memory, const Node& heap, bool has_insert_point) {
  const Node space = heap.member({"CodeHeap::_memory"});
  const Node shift = heap.member({"CodeHeap::_log2_segment_size"});
  const Gauge handed_out = Gauge::word(shift.plus(word_size).address());
  const Gauge freed = Gauge::word(shift.plus((has_insert_point ? 4 : 3) * word_size).address());
  const int64_t segment_bytes = int64_t{1} << memory.read<uint32_t>(shift.address()).value_or(0) % 32;

  Pool pool{(handed_out - freed) * segment_bytes,
            space.gauge({"VirtualSpace::_high"}) - space.gauge({"VirtualSpace::_low"})};
  const auto used = pool.used.read(memory);
  if (!used || used > pool.committed.read(memory)) pool.used = {};
  return pool;
}

Pool code_cache_pool(const Memory& memory, const VmStructs& structs) {
  constexpr uint32_t max_code_heaps = 8;
  const Node statics(memory, structs);
  if (structs.has("CodeCache::_heap")) return code_heap_pool(memory, statics.follow({"CodeCache::_heap"}), false);

  const Node heaps = statics.follow({"CodeCache::_heaps"});
  const Address length = heaps.member({"GrowableArrayBase::_len", "GenericGrowableArray::_len"}).address();
  const uint32_t count = std::min(memory.read<uint32_t>(length).value_or(0), max_code_heaps);
  Pool pool;
  for (uint32_t i = 0; i < count; ++i) {
    const Pool part =
        code_heap_pool(memory, heaps.follow({"GrowableArray<int>::_data"}).plus(i * word_size).pointee(), true);
    pool = i == 0 ? part : pool + part;
  }
  return pool;
}

}  // namespace

NonHeap find_non_heap(const Memory& memory, const Libjvm& libjvm, const VmStructs& structs,
                      const PerfCounters& counters) {
  const auto counter = [&](std::string_view name) { return Gauge::word(counters.find(name)); };
  return {
      .metaspace = {metaspace_used(memory, libjvm, counters), counter("sun.gc.metaspace.capacity")},
      .code_cache = code_cache_pool(memory, structs),
      .classes_loaded = counter("java.cls.loadedClasses") + counter("java.cls.sharedLoadedClasses"),
      .classes_unloaded = counter("java.cls.unloadedClasses") + counter("java.cls.sharedUnloadedClasses"),
  };
}

}  // namespace jvmscope::symbolizer
