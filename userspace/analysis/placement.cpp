#include "userspace/analysis/placement.hpp"

#include <algorithm>
#include <cmath>

#include "userspace/analysis/distribution.hpp"

namespace jvmscope::analysis {
namespace {

SpacePlacement estimate(const records::PlacedSpace& sample, int nodes) {
  SpacePlacement space;
  space.name = sample.name();
  space.committed_bytes = sample.committed_bytes();
  space.bytes_by_node.resize(nodes);
  if (sample.sampled_pages() <= 0) return space;

  const double bytes_per_page = static_cast<double>(sample.committed_bytes()) / sample.sampled_pages();
  space.resident_bytes = 0;
  for (int node = 0; node < std::min(nodes, sample.pages_by_node_size()); ++node)
    *space.resident_bytes += space.bytes_by_node[node] = sample.pages_by_node(node) * bytes_per_page;
  space.alternating_bytes = sample.alternating_pages() * bytes_per_page;
  if (sample.has_huge_share()) space.huge_bytes = sample.huge_share() * *space.resident_bytes;
  return space;
}

void add_to(SpacePlacement& sum, const SpacePlacement& part) {
  add_saturating(sum.committed_bytes, part.committed_bytes);
  if (part.resident_bytes) sum.resident_bytes = sum.resident_bytes.value_or(0) + *part.resident_bytes;
  if (part.huge_bytes) sum.huge_bytes = sum.huge_bytes.value_or(0) + *part.huge_bytes;
  std::ranges::transform(sum.bytes_by_node, part.bytes_by_node, sum.bytes_by_node.begin(), std::plus());
  sum.alternating_bytes += part.alternating_bytes;
}

}  // namespace

std::string_view name_of(NodeLayout layout) {
  constexpr std::array names{"one_node", "interleaved", "spread"};
  return names.at(static_cast<size_t>(layout));
}

size_t SpacePlacement::main_node() const {
  return std::ranges::max_element(bytes_by_node) - bytes_by_node.begin();
}

std::optional<NodeLayout> SpacePlacement::layout() const {
  if (!(resident_bytes > 0)) return std::nullopt;
  if (bytes_by_node[main_node()] >= 0.9 * *resident_bytes) return NodeLayout::one_node;
  // By chance, one of two neighbours is on another node for three pages in four.
  return alternating_bytes >= 0.85 * *resident_bytes ? NodeLayout::interleaved : NodeLayout::spread;
}

std::optional<double> SpacePlacement::huge_share() const {
  return huge_bytes && resident_bytes > 0 ? std::optional(*huge_bytes / *resident_bytes) : std::nullopt;
}

HeapPlacement heap_placement_of(const records::Placement& placement) {
  HeapPlacement result;
  result.heap.name = "heap";
  result.heap.bytes_by_node.resize(placement.nodes_size());
  for (const records::PlacedSpace& sample : placement.spaces()) {
    SpacePlacement space = estimate(sample, placement.nodes_size());
    if (space.name == "card table") {
      result.card_table = std::move(space);
      continue;
    }
    add_to(result.heap, space);
    if (space.name != result.heap.name) result.generations.push_back(std::move(space));
  }
  return result;
}

int32_t usable_cpus(const records::Placement& placement) {
  const bool limited = placement.quota_cpus() > 0 && placement.quota_cpus() < placement.allowed_cpus();
  return limited ? static_cast<int32_t>(std::ceil(placement.quota_cpus())) : placement.allowed_cpus();
}

}  // namespace jvmscope::analysis
