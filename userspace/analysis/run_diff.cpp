#include "userspace/analysis/run_diff.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace jvmscope::analysis {
namespace {

using Kind = ClassDelta::Kind;

constexpr size_t sites_per_class = 3;
constexpr size_t classes_with_sites = 200;

/// A class in one run. `row` is null if it has none.
struct Side {
  const Allocations* run = nullptr;
  const AllocatedClass* row = nullptr;

  int64_t bytes() const { return row != nullptr ? row->bytes : 0; }
  int64_t error() const { return row != nullptr ? row->error_bytes : run->unlisted_error_bytes; }
  bool exact() const { return row != nullptr ? row->exact : run->exact; }
  std::optional<int64_t> count() const {
    return row != nullptr ? row->count : run->count ? std::optional<int64_t>(0) : std::nullopt;
  }
};

class Comparer {
 public:
  explicit Comparer(Transactions per) : per_(per) {}

  template <class Number>
  Change change(Number before, Number after, Number before_error = 0, Number after_error = 0) const {
    const auto each = [](Number value, double transactions) { return static_cast<double>(value) / transactions; };
    return {each(before, per_.before), each(after, per_.after),
            std::hypot(each(before_error, per_.before), each(after_error, per_.after))};
  }

  std::optional<Change> if_both(std::optional<int64_t> before, std::optional<int64_t> after) const {
    return before && after ? std::optional(change(*before, *after)) : std::nullopt;
  }

  ClassDelta compare(const std::string& name, const Side& before, const Side& after) const {
    ClassDelta delta;
    delta.name = name;
    delta.bytes = change(before.bytes(), after.bytes(), before.error(), after.error());
    delta.count = if_both(before.count(), after.count());
    delta.exact = before.exact() && after.exact();
    if (const auto& count = delta.count) {
      const bool in_both = count->before > 0 && count->after > 0;
      delta.size_effect = in_both ? delta.bytes.after - delta.bytes.before * (count->after / count->before) : 0;
      if (std::abs(*delta.size_effect) < delta.bytes.after * 1e-14) delta.size_effect = 0;  // Rounding.
    }
    delta.kind = before.row == nullptr ? Kind::appeared : after.row == nullptr ? Kind::vanished : main_reason(delta);
    return delta;
  }

  std::vector<SiteDelta> sites(const Side& before, const Side& after, double direction) const {
    // A class that is too rare for samples in one run did not for that reason come from other places.
    const auto is_sampled = [](const Side& side) { return side.row == nullptr || !side.row->sites.empty(); };
    const double doubt = is_sampled(before) && is_sampled(after) ? 0 : HUGE_VAL;

    std::map<uint64_t, std::array<const AllocationSite*, 2>> pairs;
    for (size_t run = 0; const Side& side : {before, after}) {
      if (side.row != nullptr) {
        for (const AllocationSite& site : side.row->sites) pairs[site.key][run] = &site;
      }
      ++run;
    }
    const auto bytes = [](const AllocationSite* site) {
      return site != nullptr ? static_cast<double>(site->bytes) : 0;
    };
    const auto error = [&](const AllocationSite* site) {
      return site != nullptr ? 3 * bytes(site) / std::sqrt(std::max<int64_t>(site->samples, 1)) : 0;
    };
    std::vector<std::pair<Change, uint64_t>> ranked;
    ranked.reserve(pairs.size());
    for (const auto& [key, pair] : pairs)
      ranked.emplace_back(change(bytes(pair[0]), bytes(pair[1]), error(pair[0]) + doubt, error(pair[1])), key);
    std::ranges::stable_sort(ranked, std::greater(), [&](const auto& entry) {
      const Change& moved = entry.first;
      return std::pair(moved.is_significant() ? moved.delta() * direction : 0, std::max(moved.before, moved.after));
    });
    ranked.resize(std::min(ranked.size(), sites_per_class));

    std::vector<SiteDelta> found;
    for (const auto& [moved, key] : ranked) {
      const auto& [old_site, new_site] = pairs[key];
      found.push_back(
          {new_site != nullptr ? after.run->frames_of(*new_site) : before.run->frames_of(*old_site), moved});
    }
    return found;
  }

 private:
  static Kind main_reason(const ClassDelta& delta) {
    const double added = delta.bytes.delta();
    if (!delta.size_effect) return added > 0 ? Kind::more_bytes : added < 0 ? Kind::fewer_bytes : Kind::same;
    const double size_effect = *delta.size_effect;
    const double count_effect = added - size_effect;
    if (std::abs(size_effect) > std::abs(count_effect)) return size_effect > 0 ? Kind::larger : Kind::smaller;
    return count_effect > 0 ? Kind::more : count_effect < 0 ? Kind::fewer : Kind::same;
  }

  Transactions per_;
};

std::vector<ClassDelta> compare_classes(const Allocations& before, const Allocations& after, const Comparer& comparer) {
  std::map<std::string, std::array<Side, 2>> pairs;
  const std::array<Side, 2> absent{Side{&before}, Side{&after}};
  for (const AllocatedClass& row : before.classes) pairs.try_emplace(row.name, absent).first->second[0].row = &row;
  for (const AllocatedClass& row : after.classes) pairs.try_emplace(row.name, absent).first->second[1].row = &row;

  std::vector<ClassDelta> deltas;
  for (const auto& [name, pair] : pairs) {
    ClassDelta delta = comparer.compare(name, pair[0], pair[1]);
    if (delta.kind != Kind::same) deltas.push_back(std::move(delta));
  }

  std::ranges::stable_sort(deltas, std::greater(),
                           [](const ClassDelta& delta) { return std::abs(delta.bytes.delta()); });
  for (ClassDelta& delta : std::span(deltas).first(std::min(deltas.size(), classes_with_sites))) {
    const std::array<Side, 2>& pair = pairs[delta.name];
    delta.sites = comparer.sites(pair[0], pair[1], delta.bytes.delta() < 0 ? -1 : 1);
  }
  std::ranges::stable_sort(deltas, std::greater(), [](const ClassDelta& delta) {
    return std::pair(delta.bytes.is_significant() ? delta.bytes.delta() : 0, delta.bytes.delta());
  });
  return deltas;
}

}  // namespace

RunDiff compare_runs(const RunTotals& before, const RunTotals& after, Transactions per) {
  const Comparer comparer(per);
  const Allocations& old_run = before.allocations;
  const Allocations& new_run = after.allocations;
  RunDiff diff;
  diff.per = per;
  if (old_run.bytes && new_run.bytes) {
    diff.bytes = comparer.change(*old_run.bytes, *new_run.bytes, old_run.error_bytes, new_run.error_bytes);
    diff.unlike = old_run.is_heap_content() != new_run.is_heap_content();
  }
  diff.objects = comparer.if_both(old_run.count, new_run.count);
  diff.cpu_ns = comparer.if_both(before.cpu_ns, after.cpu_ns);
  diff.lock_ns = comparer.if_both(before.lock_ns, after.lock_ns);
  diff.pauses = comparer.if_both(before.pauses, after.pauses);
  diff.pause_ns = comparer.if_both(before.pause_ns, after.pause_ns);
  diff.longest_pause_ns = Comparer({}).if_both(before.longest_pause_ns, after.longest_pause_ns);

  const auto has_classes = [](const Allocations& run) { return run.bytes && run.basis != Allocations::Basis::totals; };
  diff.has_classes = has_classes(old_run) && has_classes(new_run);
  if (diff.has_classes) diff.classes = compare_classes(old_run, new_run, comparer);
  diff.exact = old_run.exact && new_run.exact;
  diff.is_heap_content = old_run.is_heap_content() && new_run.is_heap_content();
  if (old_run.basis == Allocations::Basis::dump && new_run.basis == Allocations::Basis::dump)
    diff.filler_bytes = Comparer({}).if_both(old_run.filler_bytes.value_or(0), new_run.filler_bytes.value_or(0));
  return diff;
}

}  // namespace jvmscope::analysis
