// Where the time of a pause went, along its critical path: at each instant, the threads that it was waiting for.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "userspace/records/record.pb.h"

namespace jvmscope::analysis {

struct PauseAccount {
  enum Part { reach, serial, parallel, wake, part_count };

  enum Use {
    running,
    sharing,  // Waiting for a CPU that was waking up, or had another thread of this pause. Part of the work's price.
    runqueue,
    throttled,
    stolen,
    blocked,
    faulting,
    reclaiming,
    unaccounted,  // Every thread of the pause was waiting for something else.
    use_count,
  };

  /// All of them add up to the pause.
  std::array<std::array<int64_t, use_count>, part_count> ns{};

  int64_t straggler_ns = 0;               // The part of reaching in which the straggler ran.
  std::map<uint32_t, int64_t> holder_ns;  // Of `runqueue`, by index into the pause's holders.
  std::map<uint32_t, int64_t> block_ns;   // Of the last three but one, by index into its blocks.

  // A fault that does not block cannot be timed. This part of `faulting` is estimated from timer ticks and counts.
  int64_t estimated_fault_ns = 0;
  int64_t minor_faults = 0;
  int64_t major_faults = 0;

  int64_t workers = 0;
  std::optional<double> efficiency;  // The workers' running time, over their number times the parallel part.
  std::optional<double> imbalance;   // The busiest one's running time, over their mean.

  int64_t total(Part part) const;
  int64_t total(Use use) const;

  /// How long the VM thread, about to end the pause, waited for a CPU behind threads that it had already woken.
  int64_t overtaken_ns() const { return ns[wake][sharing]; }
};

/// Nothing for a pause without lanes.
std::optional<PauseAccount> account_for(const records::Record& record, const records::Process& process);

}  // namespace jvmscope::analysis
