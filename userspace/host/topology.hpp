// The host's NUMA nodes, caches and CPUs, as hwloc finds them.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "userspace/base/ids.hpp"
#include "userspace/base/result.hpp"

struct hwloc_topology;

namespace jvmscope::host {

/// CPUs and nodes have the kernel's numbers.
class Topology {
 public:
  struct Node {
    int id;
    std::vector<int> cpus;
    std::string cpu_list;  // "0-15,32-47"
    int64_t memory_bytes;
  };

  struct Cache {
    int level;
    int64_t bytes;
  };

  /// Found once.
  static const Result<Topology>& of_host();

  const std::vector<Node>& nodes() const { return nodes_; }

  /// The data caches of one CPU, innermost first.
  std::vector<Cache> caches_of(int cpu) const;

  /// All the last-level caches of the host together.
  int64_t total_cache_bytes() const;

  std::string cpu_model() const;

  /// The CPUs that a process may run on. Every core comes once before any second hardware thread, and the nodes take
  /// turns, so the first few are the best for that many threads. Empty if the process is gone.
  std::vector<int> cpus_of(Pid pid) const;

  /// Binds the calling thread. False if it may not run there.
  bool run_on(int cpu) const;

  /// Binds memory that has not been touched yet.
  Result<> place(std::span<uint8_t> memory, int node) const;

 private:
  static Result<Topology> load();

  std::shared_ptr<hwloc_topology> handle_;
  std::vector<Node> nodes_;
};

/// "always", "madvise" or "never". Empty if the kernel has no transparent huge pages.
std::string huge_page_mode();

}  // namespace jvmscope::host
