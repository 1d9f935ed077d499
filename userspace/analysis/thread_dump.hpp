// What a dump shows when its threads are taken together.
#pragma once

#include <vector>

#include "userspace/records/samples.pb.h"

namespace jvmscope::analysis {

/// Indices into the threads of a dump.
using ThreadGroup = std::vector<int>;

/// The lock that a thread is waiting for, or null.
const records::ThreadDump::Lock* awaited_lock(const records::ThreadDump::Thread& thread);

/// Each is a cycle, in which a thread waits for a lock that the next one holds.
std::vector<ThreadGroup> find_deadlocks(const records::ThreadDump& dump);

/// Threads are read one after another, so those of a running JVM can seem to form a cycle that never existed. This
/// takes the owners out of each cycle that a `later` dump does not have as well.
void confirm_deadlocks(records::ThreadDump& dump, const records::ThreadDump& later);

/// With `fold`, the threads in the same state and place form one group, and the largest comes first.
std::vector<ThreadGroup> group_threads(const records::ThreadDump& dump, bool fold);

}  // namespace jvmscope::analysis
