// A control group that a test makes, in version 1 or 2 as the host has it. It is removed with its owner.
#pragma once

#include <filesystem>

#include "userspace/base/ids.hpp"

namespace jvmscope::tests {

class Cgroup {
 public:
  /// "cpu" or "memory".
  explicit Cgroup(const std::string& controller);
  Cgroup(const Cgroup&) = delete;
  Cgroup& operator=(const Cgroup&) = delete;
  ~Cgroup();

  static bool can_create(const std::string& controller);

  std::string name() const { return path_.filename(); }
  std::string members_file() const { return path_ / "cgroup.procs"; }

  void add(Pid pid) const;
  void limit_cpu(int quota_us, int period_us) const;
  void limit_memory(int64_t bytes) const;

  /// The kernel's own total.
  double throttled_ns() const;

 private:
  void set(const std::string& file, const std::string& value) const;

  std::filesystem::path path_;
};

}  // namespace jvmscope::tests
