// One census of a running JVM's eden or whole heap. It only reads memory: there is no probe, and no stop.
#pragma once

#include <memory>

#include "userspace/base/ids.hpp"
#include "userspace/records/source.hpp"

namespace jvmscope::capture {

/// `scope` is SINCE_GC or HEAP.
Result<std::unique_ptr<records::Source>> take_snapshot(Pid pid, records::Census::Scope scope);

}  // namespace jvmscope::capture
