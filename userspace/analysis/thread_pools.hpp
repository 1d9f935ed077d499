// Threads grouped by pool, which goes by their names.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "userspace/analysis/thread_activity.hpp"

namespace jvmscope::analysis {

/// The name with its last number starred: "http-nio-8080-exec-*". A number that is part of a word, as in "G1 Service",
/// does not count unless it ends the name.
std::string pool_of(std::string_view thread_name);

struct Pool {
  std::string name;  // That of its thread, while it has had only one.
  records::ThreadKind kind = records::NATIVE;
  int64_t threads = 0;
  Work work;
};

/// The totals of a whole run. They take room by pool, however many threads come and go.
class PoolTotals {
 public:
  void add(const Interval& interval);

  int64_t length_ns() const { return length_ns_; }
  const std::shared_ptr<const records::Process>& process() const { return process_; }

  std::vector<Pool> pools() const;

 private:
  using Pools = std::map<std::string, Pool, std::less<>>;

  struct Living {
    std::shared_ptr<const records::ThreadIdentity> identity;
    Work work;
  };

  static void count_in(Pools& pools, const Living& thread);

  std::unordered_map<int32_t, Living> living_;  // By tid.
  Pools past_;                                  // Threads that have exited, or were renamed into another pool.
  int64_t length_ns_ = 0;
  std::shared_ptr<const records::Process> process_;
};

}  // namespace jvmscope::analysis
