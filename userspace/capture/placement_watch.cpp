#include "userspace/capture/placement_watch.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include <algorithm>

#include "bpf/abi/samples.h"
#include "bpf/skeletons/jvmscope.skel.h"
#include "userspace/host/cgroup.hpp"
#include "userspace/host/page_sample.hpp"

namespace jvmscope::capture {
namespace {

using namespace std::chrono_literals;
using symbolizer::AddressRange;

struct Extent {
  std::string_view name;
  std::vector<AddressRange> ranges{};
  int64_t bytes = 0;
};

// Before it had generations, ZGC mapped each part of its file three times.
Extent zgc_heap(const std::string& maps) {
  Extent heap{"heap"};
  std::map<uint64_t, int64_t> sizes;
  for (const symbolizer::Mapping& mapping : symbolizer::parse_mappings(maps)) {
    if (mapping.path.find("java_heap") == std::string::npos) continue;
    heap.ranges.push_back({mapping.start, mapping.end});
    if (sizes.emplace(mapping.file_offset, mapping.end - mapping.start).second)
      heap.bytes += mapping.end - mapping.start;
  }
  return heap;
}

void add_rise(const residence& from, const residence& to, records::Residence& sum) {
  sum.set_cpu_ns(sum.cpu_ns() + static_cast<int64_t>(to.cpu_ns - from.cpu_ns));
  sum.set_migrations(sum.migrations() + static_cast<int64_t>(to.migrations - from.migrations));
  sum.set_node_migrations(sum.node_migrations() + static_cast<int64_t>(to.node_migrations - from.node_migrations));
}

}  // namespace

PlacementWatch::PlacementWatch(const KernelSide& kernel, const host::Topology& topology, Pid pid, const JvmTarget& jvm)
    : kernel_(kernel),
      topology_(topology),
      pid_(pid),
      jvm_(jvm),
      spaces_(symbolizer::find_heap_spaces(jvm.memory(), *jvm.hotspot())),
      earlier_(read_residences()) {
  placement_.set_huge_page_mode(host::huge_page_mode());
  for (const host::Topology::Node& node : topology.nodes()) {
    records::NumaNode& record = *placement_.add_nodes();
    record.set_id(node.id);
    record.set_cpus(node.cpu_list);
    record.set_memory_bytes(node.memory_bytes);
  }
  look_at_limits();
}

std::vector<residences> PlacementWatch::read_residences() const {
  std::vector<residences> by_cpu(libbpf_num_possible_cpus());
  const uint32_t index = jvm_.index();
  bpf_map_lookup_elem(bpf_map__fd(kernel_.skeleton().maps.jvm_residences), &index, by_cpu.data());
  return by_cpu;
}

const records::Placement& PlacementWatch::look(int64_t now_ns, bool exited) {
  period_ = std::min<Duration>(2 * period_, 30s);
  due_ns_ = now_ns + period_.count();
  if (!exited) {
    look_at_limits();
    look_at_memory();
  }
  look_at_threads();
  return placement_;
}

void PlacementWatch::look_at_limits() {
  const std::vector<int> allowed = topology_.cpus_of(pid_);
  if (allowed.empty()) return;
  placement_.set_allowed_cpus(static_cast<int32_t>(allowed.size()));
  for (int node = 0; node < placement_.nodes_size(); ++node) {
    const auto is_allowed = [&](int cpu) { return std::ranges::find(allowed, cpu) != allowed.end(); };
    placement_.mutable_nodes(node)->set_allowed_cpus(
        static_cast<int32_t>(std::ranges::count_if(topology_.nodes()[node].cpus, is_allowed)));
  }
  const auto cgroup = host::find_cgroup(pid_, "cpu");
  const auto quota = cgroup ? host::read_cpu_quota(*cgroup) : std::nullopt;
  quota ? placement_.set_quota_cpus(quota->value) : placement_.clear_quota_cpus();
}

void PlacementWatch::look_at_memory() {
  const std::string maps = read_file(fmt::format("/proc/{}/maps", number(pid_))).value_or("");
  const std::vector<AddressRange> committed = host::parse_writable_ranges(maps);
  std::vector<Extent> extents;
  if (jvm_.hotspot()->collector() == symbolizer::Collector::zgc) extents.push_back(zgc_heap(maps));
  for (const symbolizer::HeapSpace& space : spaces_) {
    const auto bounds = space.read(jvm_.memory());
    if (!bounds) return;  // It is exiting.
    if (extents.empty() || extents.back().name != space.name) extents.push_back({space.name});
    for (const AddressRange& range : host::clip(committed, *bounds)) {
      extents.back().ranges.push_back(range);
      extents.back().bytes += range.size();
    }
  }
  if (committed.empty()) return;

  placement_.clear_spaces();
  for (const Extent& extent : extents) {
    records::PlacedSpace& space = *placement_.add_spaces();
    space.set_name(std::string(extent.name));
    space.set_committed_bytes(extent.bytes);
    auto sample = host::sample_pages(pid_, extent.ranges);
    if (!sample) continue;
    space.set_sampled_pages(sample->sampled);
    for (const host::Topology::Node& node : topology_.nodes()) space.add_pages_by_node(sample->by_node[node.id]);
    space.set_alternating_pages(sample->alternating);
    if (sample->huge_share) space.set_huge_share(*sample->huge_share);
  }
}

void PlacementWatch::look_at_threads() {
  const std::vector<residences> now = read_residences();
  for (int node = 0; node < placement_.nodes_size(); ++node) {
    records::Residence& java = *placement_.mutable_nodes(node)->mutable_java() = {};
    records::Residence& gc = *placement_.mutable_nodes(node)->mutable_gc() = {};
    for (const int cpu : topology_.nodes()[node].cpus) {
      if (cpu >= std::ssize(now)) continue;
      add_rise(earlier_[cpu].java, now[cpu].java, java);
      add_rise(earlier_[cpu].internal, now[cpu].internal, gc);
    }
  }
}

}  // namespace jvmscope::capture
