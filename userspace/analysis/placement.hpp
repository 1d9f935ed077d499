// How a heap is laid over the NUMA nodes, from the samples of its pages.
#pragma once

#include <optional>
#include <vector>

#include "userspace/records/placement.pb.h"

namespace jvmscope::analysis {

enum class NodeLayout {
  one_node,     // Nine tenths of it, at least.
  interleaved,  // Page by page.
  spread,       // In larger pieces, as when each went to the node that touched it first.
};

std::string_view name_of(NodeLayout layout);

/// Estimates for one space, or for several together.
struct SpacePlacement {
  std::string name;
  int64_t committed_bytes = 0;
  std::optional<double> resident_bytes;
  std::vector<double> bytes_by_node;  // In the order of the Placement's nodes.
  double alternating_bytes = 0;
  std::optional<double> huge_bytes;

  /// These are unknown if none of it was found in memory.
  std::optional<NodeLayout> layout() const;
  std::optional<double> huge_share() const;

  /// The index of the node that has most of it.
  size_t main_node() const;
};

struct HeapPlacement {
  SpacePlacement heap;
  std::vector<SpacePlacement> generations;  // The parts of `heap`, if the collector keeps them apart.
  std::optional<SpacePlacement> card_table;
};

HeapPlacement heap_placement_of(const records::Placement& placement);

/// The CPUs that the JVM can keep busy, by its affinity and its quota. 0 if that is not known.
int32_t usable_cpus(const records::Placement& placement);

}  // namespace jvmscope::analysis
