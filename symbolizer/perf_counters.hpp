// Where the JVM keeps its performance counters (those of jstat). They are found through its memory and not through
// /tmp/hsperfdata, so containers and -XX:+PerfDisableSharedMem make no difference.
#pragma once

#include <map>

#include "symbolizer/vm_structs.hpp"

namespace jvmscope::symbolizer {

class PerfCounters {
 public:
  /// Finds none under -XX:-UsePerfData.
  static Result<PerfCounters> read(const Memory& memory, const VmStructs& structs);

  /// The address of a counter's value, a 64-bit integer or a C string. Null if the JVM has no such counter.
  Address find(std::string_view name) const;

 private:
  std::map<std::string, Address, std::less<>> values_;
};

}  // namespace jvmscope::symbolizer
