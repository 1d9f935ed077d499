#include "userspace/host/cgroup.hpp"

#include <fstream>
#include <functional>
#include <sstream>

#include "userspace/base/descriptor.hpp"

namespace jvmscope::host {
namespace {

namespace fs = std::filesystem;

// Version 1 has no word for "none", and uses a number near the largest.
constexpr double no_memory_limit = 1e18;

bool lists(std::string_view comma_separated, std::string_view item) {
  return fmt::format(",{},", comma_separated).find(fmt::format(",{},", item)) != std::string::npos;
}

/// The positive number that a file starts with. "max" and -1 are no limit.
std::optional<double> read_number(const fs::path& file) {
  double value = 0;
  std::ifstream(file) >> value;
  return value > 0 ? std::optional(value) : std::nullopt;
}

std::optional<CgroupLimit> tightest(const CgroupPlace& place,
                                    const std::function<std::optional<double>(const fs::path&)>& read) {
  std::optional<CgroupLimit> limit;
  for (fs::path cgroup = place.cgroup;; cgroup = cgroup.parent_path()) {
    const auto value = read(place.mount_point / cgroup.lexically_relative(place.mount_root));
    if (value && (!limit || *value < limit->value)) limit = {cgroup, *value};
    if (cgroup == place.mount_root || cgroup == cgroup.parent_path()) return limit;
  }
}

}  // namespace

std::optional<CgroupPlace> locate_cgroup(std::string_view controller, const std::string& cgroups,
                                         const std::string& mounts) {
  // Each line is "number:controllers:path". A controller that none names is in version 2, whose line names none.
  CgroupPlace place;
  bool version_1 = false;
  std::istringstream memberships(cgroups);
  for (std::string id, controllers, path; !version_1 && std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    version_1 = lists(controllers, controller);
    if (version_1 || controllers.empty()) place.cgroup = path;
  }

  // "id parent device root mount-point options [optional fields] - type source super-options"
  std::istringstream lines(mounts);
  for (std::string line; !place.cgroup.empty() && std::getline(lines, line);) {
    std::string unused;
    std::string root;
    std::string mount_point;
    std::string type;
    std::string options;
    std::istringstream(line) >> unused >> unused >> unused >> root >> mount_point;
    std::istringstream(line.substr(std::min(line.find(" - "), line.size()))) >> unused >> type >> unused >> options;
    const bool right_kind = version_1 ? type == "cgroup" && lists(options, controller) : type == "cgroup2";
    if (!right_kind || place.cgroup.lexically_relative(root).native().starts_with("..")) continue;
    place.mount_point = mount_point;
    place.mount_root = root;
    return place;
  }
  return std::nullopt;
}

std::optional<CgroupPlace> find_cgroup(Pid pid, std::string_view controller) {
  return locate_cgroup(controller, read_file(fmt::format("/proc/{}/cgroup", number(pid))).value_or(""),
                       read_file("/proc/self/mountinfo").value_or(""));
}

std::optional<CgroupLimit> read_cpu_quota(const CgroupPlace& place) {
  return tightest(place, [](const fs::path& folder) -> std::optional<double> {
    double quota = read_number(folder / "cpu.cfs_quota_us").value_or(0);
    double period = read_number(folder / "cpu.cfs_period_us").value_or(0);
    if (period == 0) std::ifstream(folder / "cpu.max") >> quota >> period;
    return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
  });
}

std::optional<CgroupLimit> read_memory_limit(const CgroupPlace& place) {
  return tightest(place, [](const fs::path& folder) {
    double least = no_memory_limit;
    for (const char* file : {"memory.high", "memory.max", "memory.limit_in_bytes"}) {
      least = std::min(least, read_number(folder / file).value_or(least));
    }
    return least < no_memory_limit ? std::optional(least) : std::nullopt;
  });
}

}  // namespace jvmscope::host
