#include "userspace/analysis/thread_history.hpp"

#include <numeric>

namespace jvmscope::analysis {
namespace {

constexpr size_t most_rows = 2000;

ThreadHistory::Slots::Amounts amounts_of(const Work& work) {
  ThreadHistory::Slots::Amounts amounts{};
  std::ranges::transform(work.states, amounts.begin(), [](int64_t ns) { return static_cast<double>(ns); });
  amounts.back() = static_cast<double>(work.allocated_bytes.value_or(0));
  return amounts;
}

}  // namespace

// A thread that is renamed within its pool, as for each request, keeps its row.
uint32_t ThreadHistory::row_of(const ThreadInterval& thread) {
  Living& living = living_[thread.identity->tid()];
  if (living.identity == thread.identity) return living.row;
  const size_t pool = labels.index_of(*thread.identity);
  if (!living.identity || rows[living.row].pool != pool) {
    living.row = rows.size();
    rows.push_back({thread.identity->tid(), "", pool});
  }
  if (rows[living.row].tid != 0) rows[living.row].name = thread.identity->name();
  living.identity = thread.identity;
  return living.row;
}

void ThreadHistory::add(int64_t end_ns, const Interval& interval) {
  const Slots::Span span{std::max<int64_t>(end_ns - interval.length_ns, 0), end_ns};
  std::vector<Work> pools;
  for (const ThreadInterval& thread : interval.threads) {
    const uint32_t number = row_of(thread);
    Row& row = rows[number];
    row.counts_bytes |= thread.work.allocated_bytes.has_value();
    by_thread.add(span, number, amounts_of(thread.work));
    pools.resize(labels.all().size());
    pools[row.pool] += thread.work;
    if (thread.exited) living_.erase(thread.identity->tid());
  }
  pool_totals.resize(labels.all().size());
  for (uint32_t pool = 0; pool < pools.size(); ++pool) {
    if (pools[pool].states.total() > 0) by_pool.add(span, pool, amounts_of(pools[pool]));
    pool_totals[pool] += pools[pool];
  }
  if (rows.size() > 10 * most_rows + living_.size()) fold_idlest_rows(most_rows + living_.size());
}

void ThreadHistory::fold_idlest_rows(size_t max_rows) {
  if (rows.size() <= max_rows) return;
  // A living thread may yet be the busiest.
  std::vector<std::pair<bool, double>> worth(rows.size());
  for (const auto& [tid, thread] : living_) worth[thread.row].first = true;
  for (const Slots::Cell& cell : by_thread.cells()) {
    const auto& amounts = cell.amounts;
    worth[cell.key].second += std::accumulate(amounts.begin(), amounts.end() - 1, 0.0) - amounts[records::WAIT] -
                              amounts[records::SLEEP] - amounts[records::SAFEPOINT];
  }
  std::vector<uint32_t> ranked(rows.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::ranges::stable_sort(ranked, std::greater(), [&](uint32_t row) { return worth[row]; });

  std::vector<Row> kept;
  std::vector<uint32_t> renumbered(rows.size());
  std::map<size_t, uint32_t> rest;  // By pool.
  for (const uint32_t number : ranked) {
    const Row& row = rows[number];
    const bool folds = row.tid == 0 || kept.size() >= max_rows + rest.size();
    renumbered[number] = folds ? rest.try_emplace(row.pool, kept.size()).first->second : kept.size();
    if (renumbered[number] == kept.size())
      kept.push_back(folds ? Row{0, "the rest of " + labels.all()[row.pool].name, row.pool} : row);
    kept[renumbered[number]].counts_bytes |= row.counts_bytes;
  }
  rows = std::move(kept);
  for (auto& [tid, thread] : living_) thread.row = renumbered[thread.row];
  by_thread.rekey([&](uint32_t row) { return renumbered[row]; });
}

void ThreadHistory::finish(double share) {
  living_.clear();
  fold_idlest_rows(static_cast<size_t>(most_rows * share) + 1);
  by_thread.shrink(static_cast<size_t>(max_thread_cells * share));
  by_pool.shrink(static_cast<size_t>(max_pool_cells * share));
}

}  // namespace jvmscope::analysis
