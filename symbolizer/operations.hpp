// The VM operations that run at safepoints: their names, and which of them are pauses of a collector.
#pragma once

#include <map>
#include <optional>

#include "symbolizer/libjvm.hpp"

namespace jvmscope::symbolizer {

/// Names a VM_Operation by its vtable. The class of an operation is its name in the log, with "VM_" in front.
class OperationNames {
 public:
  explicit OperationNames(const Libjvm& libjvm);

  /// Empty for an unknown one.
  std::string_view find(Address vtable_pointer) const;

 private:
  std::map<Address, std::string> names_;
};

struct CollectorPause {
  enum class Scope { unknown, young, full, cycle_step };

  Scope scope;
  std::string_view name;         // As the GC log calls it.
  std::string_view operation{};  // The one that collected.
};

/// Which of the JVM's counts of collections rose during a safepoint.
struct CollectionCounts {
  std::optional<bool> any;  // Unknown for a collector that also counts outside safepoints.
  bool young = false;
  bool full = false;
  bool timed = false;  // Some collector has timed a pause.
};

/// Whether the operations of one safepoint amount to a GC pause. Names alone cannot tell: a request to collect may come
/// to nothing or turn into a full collection, and a heap dump may start with one.
std::optional<CollectorPause> classify_pause(std::span<const std::string_view> operations,
                                             const CollectionCounts& counts);

}  // namespace jvmscope::symbolizer
