// Gives each thread one of a bounded number of pools, for a metric's label or a chart's lane.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "userspace/records/threads.pb.h"

namespace jvmscope::analysis {

class PoolLabels {
 public:
  static constexpr size_t max_java_pools = 48;
  static constexpr size_t max_name_bytes = 100;

  struct Label {
    std::string name;
    records::ThreadKind kind;
  };

  /// An index into `all`, which only grows. The JVM's own threads have a pool for each kind. Once half the room is
  /// taken, names that differ in any of their numbers share a pool, and once all of it is, the rest share one.
  size_t index_of(const records::ThreadIdentity& thread);

  const std::vector<Label>& all() const { return labels_; }

 private:
  size_t find_or_add(std::string name, records::ThreadKind kind);

  std::vector<Label> labels_;
  std::map<std::pair<records::ThreadKind, std::string>, size_t> indexes_;
  size_t java_pools_ = 0;
};

}  // namespace jvmscope::analysis
