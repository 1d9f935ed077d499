#include "tests/support/cgroup.hpp"

#include <fcntl.h>

#include <fstream>
#include <thread>

#include "userspace/base/descriptor.hpp"

namespace jvmscope::tests {
namespace {

namespace fs = std::filesystem;

const fs::path root = "/sys/fs/cgroup";

bool is_version_2() {
  return exists(root / "cgroup.controllers");
}

fs::path hierarchy(const std::string& controller) {
  return is_version_2() ? root : root / controller;
}

}  // namespace

bool Cgroup::can_create(const std::string& controller) {
  const bool enabled =
      !is_version_2() || read_file(root / "cgroup.subtree_control").value_or("").find(controller) != std::string::npos;
  return enabled && access(hierarchy(controller).c_str(), W_OK) == 0;
}

Cgroup::Cgroup(const std::string& controller)
    : path_(hierarchy(controller) / fmt::format("jvmscope-test-{}", getpid())) {
  create_directory(path_);
}

Cgroup::~Cgroup() {
  std::ifstream members(path_ / "cgroup.procs");
  for (std::string pid; members >> pid;) std::ofstream(path_.parent_path() / "cgroup.procs") << pid;
  rmdir(path_.c_str());
}

void Cgroup::set(const std::string& file, const std::string& value) const {
  const auto written = Descriptor::open(path_ / file, O_WRONLY).and_then([&](const Descriptor& control) {
    return control.write(value);
  });
  if (!written) throw std::runtime_error(file + ": " + written.error().message);
}

void Cgroup::add(Pid pid) const {
  set("cgroup.procs", std::to_string(number(pid)));
}

void Cgroup::limit_cpu(int quota_us, int period_us) const {
  if (is_version_2()) return set("cpu.max", fmt::format("{} {}", quota_us, period_us));
  set("cpu.cfs_period_us", std::to_string(period_us));
  set("cpu.cfs_quota_us", std::to_string(quota_us));
}

void Cgroup::limit_memory(int64_t bytes) const {
  if (is_version_2()) return set("memory.max", std::to_string(bytes));
  // Version 1 refuses a limit as soon as one round of reclaim frees nothing, as while the pages are being written.
  for (int attempt = 0; attempt < 1000; ++attempt) {
    if (std::ofstream(path_ / "memory.limit_in_bytes") << bytes << std::flush) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  set("memory.limit_in_bytes", std::to_string(bytes));
}

double Cgroup::throttled_ns() const {
  std::ifstream statistics(path_ / "cpu.stat");
  std::string key;
  for (double value = 0; statistics >> key >> value;) {
    if (key == "throttled_time") return value;
    if (key == "throttled_usec") return value * 1000;
  }
  throw std::runtime_error("cpu.stat has no throttled time");
}

}  // namespace jvmscope::tests
