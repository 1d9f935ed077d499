// The measurements that `membench` is made of. Each is the best of several short trials, since whatever else runs on
// the machine can only make one worse.
#pragma once

#include "userspace/host/memory/rig.hpp"
#include "userspace/host/memory/sweeps.hpp"

namespace jvmscope::host {

/// The order in which cache lines are visited.
enum class Access {
  sequential,
  strided,  // Every eighth line, which a prefetcher can learn, but not the one for adjacent lines.
  random,
};

/// Makes the first word of each line point to the next line, in one cycle. `memory` is a multiple of 512 bytes.
void link_lines(std::span<uint8_t> memory, Access access);

/// The nanoseconds that a load takes when its address comes from the load before. It overwrites the memory.
double measure_latency(std::span<uint8_t> memory, Access access);

/// These read a word of each line, with loads that do not wait for each other. `memory` is as for `link_lines`.
uint64_t read_strided(Memory memory);
uint64_t read_randomly(Memory memory);

/// The bytes a second of each loop. They take turns, so that they can be compared on a machine whose speed drifts.
std::vector<double> measure_bandwidths(Memory memory, std::span<const MemoryLoop> loops);

/// The bytes a second that threads on these CPUs read together, each from its own part of `bytes`. A thread's part is
/// on its own node, unless one is given.
Result<double> measure_joint_bandwidth(const Topology& topology, std::span<const int> cpus, size_t bytes,
                                       std::optional<int> node = {});

/// What can be allocated without making the host or jvmscope's own cgroup reclaim.
int64_t available_memory_bytes();

}  // namespace jvmscope::host
