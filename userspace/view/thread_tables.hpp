// The tables of `top`.
#pragma once

#include <set>

#include "userspace/analysis/thread_pools.hpp"
#include "userspace/base/result.hpp"
#include "userspace/view/table.hpp"

namespace jvmscope::view {

/// Which threads to show, and in what order.
struct ThreadListing {
  std::string sort = "CPU";  // A heading.
  bool reversed = false;
  std::string filter;  // Part of a name, in any case.
  bool fold_pools = false;
  std::set<std::string> open_pools;  // These are followed by their threads.
  std::optional<size_t> limit;
};

struct ThreadRow {
  const analysis::Interval* interval;
  const analysis::ThreadInterval* thread;      // Null for a pool.
  std::shared_ptr<const analysis::Pool> pool;  // Also for a thread under its open pool.

  const analysis::Work& work() const { return thread != nullptr ? thread->work : pool->work; }
  const std::string& name() const { return thread != nullptr ? thread->identity->name() : pool->name; }
  records::ThreadKind kind() const { return thread != nullptr ? thread->identity->kind() : pool->kind; }
};

/// With those of the process's counters, if one is given.
std::vector<const Column*> thread_columns(const records::Process* process = nullptr);

/// The heading that `name` stands for: a heading or a key, in any case.
Result<std::string> find_sort_column(std::string_view name);

/// The rows point into `interval`. They are not cut at the limit.
std::vector<ThreadRow> list_threads(const analysis::Interval& interval, const ThreadListing& listing);

Table thread_table(std::vector<ThreadRow> rows, std::optional<size_t> limit);

/// The JVM's own figures for an interval, which must outlive the table.
Table interval_table(const analysis::Interval& interval);

Table pool_summary(int32_t pid, const analysis::PoolTotals& totals, const ThreadListing& listing);

}  // namespace jvmscope::view
