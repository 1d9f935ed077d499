#include "userspace/analysis/thread_pools.hpp"

#include <cctype>
#include <utility>

namespace jvmscope::analysis {
namespace {

// Names that carry a request id would make a pool of each thread.
constexpr size_t max_pools = 10'000;
constexpr std::string_view overflow_pool = "(other threads)";

}  // namespace

std::string pool_of(std::string_view thread_name) {
  constexpr std::string_view digits = "0123456789";
  const auto is_letter = [&](size_t index) {
    return index < thread_name.size() && std::isalpha(static_cast<unsigned char>(thread_name[index])) != 0;
  };
  std::string pool(thread_name);
  const size_t last = thread_name.find_last_of(digits);
  if (last == std::string_view::npos) return pool;
  const size_t before = thread_name.find_last_not_of(digits, last);
  if (last + 1 < thread_name.size() && (is_letter(before) || is_letter(last + 1))) return pool;
  return pool.replace(before + 1, last - before, "*");
}

void PoolTotals::add(const Interval& interval) {
  process_ = interval.process;
  length_ns_ += interval.length_ns;
  for (const ThreadInterval& thread : interval.threads) {
    Living& living = living_[thread.identity->tid()];
    if (living.identity != thread.identity) {
      const bool moves = living.identity && pool_of(living.identity->name()) != pool_of(thread.identity->name());
      if (moves) count_in(past_, std::exchange(living, {}));
      living.identity = thread.identity;
    }
    living.work += thread.work;
    if (thread.exited) count_in(past_, living_.extract(thread.identity->tid()).mapped());
  }
}

void PoolTotals::count_in(Pools& pools, const Living& thread) {
  std::string key = pool_of(thread.identity->name());
  const bool overflows = pools.size() >= max_pools && !pools.contains(key);
  if (overflows) key = overflow_pool;
  Pool& pool = pools[key];
  pool.name = !overflows && (pool.threads == 0 || pool.name == thread.identity->name()) ? thread.identity->name() : key;
  pool.kind = thread.identity->kind();
  pool.work += thread.work;
  ++pool.threads;
}

std::vector<Pool> PoolTotals::pools() const {
  Pools all = past_;
  for (const auto& [tid, thread] : living_) count_in(all, thread);
  std::vector<Pool> pools;
  pools.reserve(all.size());
  for (auto& [key, pool] : all) pools.push_back(std::move(pool));
  return pools;
}

}  // namespace jvmscope::analysis
