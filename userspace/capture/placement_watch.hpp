// Where one JVM's heap lies and its threads run, among the host's NUMA nodes.
#pragma once

#include "bpf/abi/counters.h"
#include "symbolizer/heap_spaces.hpp"
#include "userspace/capture/jvm_target.hpp"
#include "userspace/host/topology.hpp"
#include "userspace/records/placement.pb.h"

namespace jvmscope::capture {

class PlacementWatch {
 public:
  /// `jvm` must be attached, and like the others outlive this.
  PlacementWatch(const KernelSide& kernel, const host::Topology& topology, Pid pid, const JvmTarget& jvm);

  /// Often at first, as a heap fills, and then twice a minute.
  bool is_due(int64_t now_ns) const { return now_ns >= due_ns_; }

  /// Once the JVM has exited, its memory is given as it was last seen.
  const records::Placement& look(int64_t now_ns, bool exited);

 private:
  std::vector<residences> read_residences() const;
  void look_at_limits();
  void look_at_memory();
  void look_at_threads();

  const KernelSide& kernel_;
  const host::Topology& topology_;
  Pid pid_;
  const JvmTarget& jvm_;
  std::vector<symbolizer::HeapSpace> spaces_;
  std::vector<residences> earlier_;  // By CPU. They are those of JVMs that had this one's context before.
  records::Placement placement_;
  Duration period_ = std::chrono::milliseconds(250);
  int64_t due_ns_ = 0;
};

}  // namespace jvmscope::capture
