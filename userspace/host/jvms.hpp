// Finds the JVMs of this host, those in containers too. A JVM is any process that has loaded libjvm.so.
#pragma once

#include <string>
#include <vector>

#include "userspace/base/ids.hpp"
#include "userspace/base/result.hpp"

namespace jvmscope::host {

/// The texts are empty where the JVM could not be read.
struct JvmSummary {
  Pid pid{};
  std::string user;
  std::string main;
  std::string version;
  std::string collector;
  int64_t resident_bytes = 0;
  Duration uptime{};
  bool in_container = false;
};

struct JvmList {
  std::vector<JvmSummary> jvms;
  int hidden_processes = 0;  // Those that we may not look into.
};

JvmList list_jvms();

/// Fails, and says what the process is instead, unless it is a JVM.
Result<> check_is_jvm(Pid pid);

/// The JVMs among a process and its descendants, but not those that a JVM has started.
std::vector<Pid> find_jvms_under(Pid ancestor);

}  // namespace jvmscope::host
