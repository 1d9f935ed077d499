#include "userspace/host/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <map>

#include "userspace/base/descriptor.hpp"

namespace jvmscope::host {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

Bitmap only(int index) {
  Bitmap bitmap(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  hwloc_bitmap_set(bitmap.get(), index);
  return bitmap;
}

std::vector<int> members_of(hwloc_const_bitmap_t set) {
  std::vector<int> members;
  for (int index = hwloc_bitmap_first(set); index >= 0; index = hwloc_bitmap_next(set, index)) members.push_back(index);
  return members;
}

std::string list_of(hwloc_const_bitmap_t set) {
  std::string list(hwloc_bitmap_list_snprintf(nullptr, 0, set), ' ');
  hwloc_bitmap_list_snprintf(list.data(), list.size() + 1, set);
  return list;
}

}  // namespace

const Result<Topology>& Topology::of_host() {
  static const Result<Topology> topology = load();
  return topology;
}

Result<Topology> Topology::load() {
  hwloc_topology_t handle = nullptr;
  if (hwloc_topology_init(&handle) != 0) return fail_errno("cannot read the host's topology");
  Topology topology;
  topology.handle_.reset(handle, hwloc_topology_destroy);
  // A JVM may have CPUs that jvmscope has not. Left to itself, hwloc would also visit every CPU to run CPUID there.
  hwloc_topology_set_flags(handle, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (hwloc_topology_load(handle) != 0) return fail_errno("cannot read the host's topology");

  for (hwloc_obj_t node = nullptr; (node = hwloc_get_next_obj_by_type(handle, HWLOC_OBJ_NUMANODE, node)) != nullptr;) {
    topology.nodes_.push_back({static_cast<int>(node->os_index), members_of(node->cpuset), list_of(node->cpuset),
                               static_cast<int64_t>(node->attr->numanode.local_memory)});
  }
  std::ranges::sort(topology.nodes_, {}, &Node::id);
  // Memory that has no CPUs of its own, such as CXL, is given those nearest to it. Each CPU belongs to one node here.
  std::map<int, int> owners;
  for (Node& node : topology.nodes_) {
    std::erase_if(node.cpus, [&](int cpu) { return !owners.emplace(cpu, node.id).second; });
    if (node.cpus.empty()) node.cpu_list.clear();
  }
  return topology;
}

std::vector<Topology::Cache> Topology::caches_of(int cpu) const {
  std::vector<Cache> caches;
  for (hwloc_obj_t at = hwloc_get_pu_obj_by_os_index(handle_.get(), cpu); at != nullptr; at = at->parent) {
    if (hwloc_obj_type_is_dcache(at->type) != 0)
      caches.push_back({static_cast<int>(at->attr->cache.depth), static_cast<int64_t>(at->attr->cache.size)});
  }
  return caches;
}

int64_t Topology::total_cache_bytes() const {
  int64_t total = 0;
  for (const hwloc_obj_type_t level : {HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE}) {
    for (hwloc_obj_t cache = nullptr; (cache = hwloc_get_next_obj_by_type(handle_.get(), level, cache)) != nullptr;)
      total += static_cast<int64_t>(cache->attr->cache.size);
    if (total > 0) break;
  }
  return total;
}

std::string Topology::cpu_model() const {
  hwloc_obj_t package = hwloc_get_obj_by_type(handle_.get(), HWLOC_OBJ_PACKAGE, 0);
  const char* model = package != nullptr ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
  return model != nullptr ? model : "";
}

std::vector<int> Topology::cpus_of(Pid pid) const {
  const Bitmap allowed(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (hwloc_get_proc_cpubind(handle_.get(), number(pid), allowed.get(), HWLOC_CPUBIND_THREAD) != 0) return {};

  std::vector<std::tuple<int, int, int>> ranked;  // Its turn on its core, its turn on its node, and the CPU.
  std::map<hwloc_obj_t, int> on_core;
  for (const Node& node : nodes_) {
    std::map<int, int> on_node;
    for (const int cpu : node.cpus) {
      hwloc_obj_t unit = hwloc_get_pu_obj_by_os_index(handle_.get(), cpu);
      if (unit == nullptr || hwloc_bitmap_isset(allowed.get(), cpu) == 0) continue;
      const int turn = unit->parent->type == HWLOC_OBJ_CORE ? on_core[unit->parent]++ : 0;
      ranked.emplace_back(turn, on_node[turn]++, cpu);
    }
  }
  std::ranges::sort(ranked);
  std::vector<int> cpus(ranked.size());
  std::ranges::transform(ranked, cpus.begin(), [](const auto& rank) { return std::get<2>(rank); });
  return cpus;
}

bool Topology::run_on(int cpu) const {
  return hwloc_set_cpubind(handle_.get(), only(cpu).get(), HWLOC_CPUBIND_THREAD) == 0;
}

Result<> Topology::place(std::span<uint8_t> memory, int node) const {
  if (hwloc_set_area_membind(handle_.get(), memory.data(), memory.size(), only(node).get(), HWLOC_MEMBIND_BIND,
                             HWLOC_MEMBIND_BYNODESET | HWLOC_MEMBIND_STRICT) != 0) {
    return fail_errno("cannot put memory on node {}", node);
  }
  return {};
}

std::string huge_page_mode() {
  const std::string modes = read_file("/sys/kernel/mm/transparent_hugepage/enabled").value_or("");
  const size_t open = modes.find('[');
  return open == std::string::npos ? "" : modes.substr(open + 1, modes.find(']') - open - 1);
}

}  // namespace jvmscope::host
