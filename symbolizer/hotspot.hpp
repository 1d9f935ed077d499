// Everything that is known of one running HotSpot JVM. Each JVM has its own, so releases can be mixed freely.
#pragma once

#include <memory>

#include "symbolizer/non_heap.hpp"
#include "symbolizer/threads.hpp"

namespace jvmscope::symbolizer {

class Hotspot {
 public:
  /// Fails while the JVM is still starting, so the caller may try again. `memory` must outlive the result.
  static Result<Hotspot> attach(const Memory& memory, const Libjvm& libjvm);

  const VmStructs& structs() const { return *structs_; }
  const Flags& flags() const { return flags_; }
  const PerfCounters& counters() const { return counters_; }
  const Classes& classes() const { return classes_; }
  const Objects& objects() const { return objects_; }
  const Threads& threads() const { return threads_; }
  const Heap& heap() const { return heap_; }
  const NonHeap& non_heap() const { return non_heap_; }

  Collector collector() const { return collector_of(flags_); }

  /// "17.0.15", or "1.8.0_472".
  const std::string& version() const { return version_; }

  /// The main class, module or jar. Its arguments may be secret, and are left out. Empty for an embedded JVM.
  const std::string& main() const { return main_; }

 private:
  Hotspot(std::unique_ptr<const VmStructs> structs, Flags flags, const Classes& classes, const Objects& objects,
          const Threads& threads)
      : structs_(std::move(structs)),
        flags_(std::move(flags)),
        classes_(classes),
        objects_(objects),
        threads_(threads) {}

  std::unique_ptr<const VmStructs> structs_;  // The readers point to it.
  Flags flags_;
  Classes classes_;
  Objects objects_;
  Threads threads_;
  PerfCounters counters_;
  Heap heap_;
  NonHeap non_heap_;
  std::string version_;
  std::string main_;
};

}  // namespace jvmscope::symbolizer
