// What is said about JVMs as a whole: which there are, which one is shown, what can be measured and what was lost.
#pragma once

#include "userspace/records/record.pb.h"
#include "userspace/view/table.hpp"

namespace jvmscope::view {

/// One line of `ps`.
struct ListedJvm {
  int32_t pid;
  std::string user;
  std::string main;
  std::string version;
  std::string collector;
  int64_t resident_bytes;
  int64_t uptime_ns;
  bool in_container;
};

Table jvm_list(std::vector<ListedJvm> jvms);

/// The line that opens a view, with the tier that its pauses come from.
Table jvm_heading(int32_t pid, const records::Jvm& jvm);

/// "usdt", "symbols", "counters" or "log". Empty if it shows no pauses.
std::string tier_key(const records::Jvm& jvm);

Table loss_table(const records::Loss& loss);

/// One line of `doctor`.
struct Check {
  std::string subject;
  bool available;
  std::string detail;  // If it is not available, how to get it.
};

Table check_table(std::vector<Check> checks);

}  // namespace jvmscope::view
