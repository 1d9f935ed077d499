// The limits that a process's control groups put on it, in version 1 or 2.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "userspace/base/ids.hpp"

namespace jvmscope::host {

/// The tightest limit among a cgroup and its ancestors.
struct CgroupLimit {
  std::string cgroup;  // The one that sets it, as a path in its hierarchy.
  double value;
};

/// Where a process's cgroup of one controller is.
struct CgroupPlace {
  std::filesystem::path mount_point;
  std::filesystem::path mount_root;  // The part of the hierarchy that is mounted there.
  std::filesystem::path cgroup;
};

/// From the texts of /proc/PID/cgroup and of our own mountinfo.
std::optional<CgroupPlace> locate_cgroup(std::string_view controller, const std::string& cgroups,
                                         const std::string& mounts);

/// In CPUs.
std::optional<CgroupLimit> read_cpu_quota(const CgroupPlace& place);

/// In bytes.
std::optional<CgroupLimit> read_memory_limit(const CgroupPlace& place);

std::optional<CgroupPlace> find_cgroup(Pid pid, std::string_view controller);

}  // namespace jvmscope::host
