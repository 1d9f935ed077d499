// Opens perf events, by the names that libpfm4 knows.
#pragma once

#include <linux/perf_event.h>

#include "userspace/base/descriptor.hpp"
#include "userspace/base/ids.hpp"

namespace jvmscope::capture {

/// Overflows each time that a thread has run for `interval`.
perf_event_attr cpu_clock_event(Duration interval);

Result<perf_event_attr> named_event(const std::string& name, uint64_t period);

/// For one thread, or with -1 for everything on `cpu`. If this fails, errno says why. The events of a
/// `group` are counted together or not at all.
Descriptor open_perf_event(const perf_event_attr& event, int tid, int cpu, int group = -1);

}  // namespace jvmscope::capture
