// On which nodes a part of a process's memory lies, and how much of it is in huge pages.
//
// numa_maps and smaps would be exact, but they go by mapping and not by heap space, and they walk every page table with
// the process's memory map locked. A sample costs the same for any heap, and touches no page.
#pragma once

#include <map>

#include "symbolizer/heap_spaces.hpp"

namespace jvmscope::host {

using symbolizer::AddressRange;

struct PageSample {
  int sampled = 0;
  std::map<int, int> by_node;  // Those in memory.

  /// Those whose next page, small or huge, is on another node, as under interleaving.
  int alternating = 0;

  /// Of those in memory. Only root may know.
  std::optional<double> huge_share;
};

/// The ranges that can be written, from the text of /proc/PID/maps. HotSpot maps what it has only reserved without
/// access.
std::vector<AddressRange> parse_writable_ranges(const std::string& maps);

/// The parts of `ranges` that lie within `bounds`.
std::vector<AddressRange> clip(std::span<const AddressRange> ranges, AddressRange bounds);

/// Up to `count` pages, evenly spread but at no fixed stride, which could fall in step with interleaving.
std::vector<uint64_t> choose_pages(std::span<const AddressRange> ranges, size_t count);

Result<PageSample> sample_pages(Pid pid, std::span<const AddressRange> ranges);

}  // namespace jvmscope::host
