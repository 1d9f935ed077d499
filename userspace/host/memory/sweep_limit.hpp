// How fast this machine can sweep a clean card table that none of its caches holds, measured beside a running JVM.
#pragma once

#include "userspace/host/memory/rig.hpp"

namespace jvmscope::host {

inline constexpr int64_t shortest_timed_sweep_bytes = 64 << 10;

/// The JVM's count of the beginnings and ends of its pauses, which is odd during one.
using PauseEpoch = std::function<uint32_t()>;

/// In bytes a second: the best of a few sweeps, by a thread on each of the CPUs. A sweep starts only between pauses, is
/// dropped when one begins, and takes about a millisecond for each 16 MiB.
Result<int64_t> measure_sweep_limit(const Topology& topology, size_t table_bytes, Pages pages,
                                    std::span<const int> cpus, const PauseEpoch& epoch);

}  // namespace jvmscope::host
