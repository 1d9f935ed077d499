// One census of a running JVM's eden or whole heap. It only reads memory: there is no probe, and no stop.
#pragma once

#include <memory>

#include "userspace/base/ids.hpp"
#include "userspace/records/source.hpp"

namespace jvmscope::capture {

/// `scope` is SINCE_GC or HEAP. A collection that is under way is waited for, but only for `patience`.
Result<std::unique_ptr<records::Source>> take_snapshot(Pid pid, records::Census::Scope scope,
                                                       Duration patience = std::chrono::seconds(20));

}  // namespace jvmscope::capture
