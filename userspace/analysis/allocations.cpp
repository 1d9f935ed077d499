#include "userspace/analysis/allocations.hpp"

#include <algorithm>
#include <span>

#include "userspace/analysis/allocation_samples.hpp"
#include "userspace/analysis/generated_names.hpp"
#include "userspace/records/damage.hpp"
#include "userspace/records/frames.hpp"

namespace jvmscope::analysis {
namespace {

using records::Census;
using Basis = Allocations::Basis;

// Far more than any real figure. A file is free to claim more, and no sum may overflow.
constexpr int64_t largest_amount = int64_t{1} << 56;

void add_bounded(int64_t& sum, int64_t more, int64_t least = 0) {
  sum = std::clamp(sum + std::clamp(more, least, largest_amount), least, largest_amount);
}

Basis basis_of(Census::Scope scope) {
  if (scope == Census::SINCE_GC) return Basis::since_gc;
  if (scope == Census::HEAP) return Basis::heap;
  return scope == Census::DUMP ? Basis::dump : Basis::followed;
}

template <class Row, class Size, class Name>
void sort_largest_first(std::vector<Row>& rows, Size size, Name name) {
  std::ranges::stable_sort(rows, {}, [&](const Row& row) {
    return std::pair(-std::invoke(size, row), std::string_view(std::invoke(name, row)));
  });
}

}  // namespace

std::vector<std::string> Allocations::frames_of(const AllocationSite& site) const {
  std::vector<std::string> frames;
  for (const uint32_t frame : std::span(profile->stacks[site.stack]).subspan(1))
    frames.push_back(records::display(profile->frames[frame]));
  return frames;
}

void AllocationBuilder::add(const records::Record& record) {
  // A census loses its objects and the counters that check them together, so the rest would still add up.
  if (records::is_damage(record.loss()))
    result_.doubt = "a part of the recording is damaged or cut off, and what was allocated in it may be missing";
  if (!record.has_process()) return;
  samples_.add(record);
  Process& process = processes_[records::ProcessKey(record.process())];
  if (record.description().has_jvm() && !start_ns_) start_ns_ = record.time_ns();
  end_ns_ = record.time_ns();
  if (record.has_census()) add_census(record.census(), process);
  for (const records::Thread& thread : record.threads().threads()) {
    if (thread.has_identity()) process.threads[thread.serial()].identity = thread.identity();
  }
  if (process.has_census) return;
  if (const auto interval = process.activity.add(record)) add_interval(*interval, process);
}

void AllocationBuilder::add_census(const Census& census, Process& process) {
  process.has_census = true;
  result_.basis = basis_of(census.scope());
  if (census.has_expected_bytes())
    add_bounded(expected_bytes_.emplace(expected_bytes_.value_or(0)), census.expected_bytes(), -largest_amount);
  if (census.has_filler_bytes())
    add_bounded(result_.filler_bytes.emplace(result_.filler_bytes.value_or(0)), census.filler_bytes());
  if (result_.doubt.empty()) result_.doubt = census.doubt();
  if (result_.cut_off.empty()) result_.cut_off = census.cut_off();
  result_.layout = census.layout();

  std::vector<const std::string*> names;
  for (const Census::Class& entry : census.classes()) {
    auto& [name, type] = *classes_.try_emplace(stable_name(entry.name())).first;
    names.push_back(&name);
    add_bounded(type.tally.count, entry.count());
    add_bounded(type.tally.bytes, entry.bytes());
    add_bounded(type.tally.doubtful_bytes, std::min(entry.doubtful_bytes(), entry.bytes()));
    type.estimate |= entry.estimate();
    for (int i = 0; i < std::min(entry.lengths_size(), entry.length_counts_size()); ++i)
      type.tally.lengths.add(entry.lengths(i), std::clamp<int64_t>(entry.length_counts(i), 0, UINT32_MAX));
  }
  for (const Census::Thread& entry : census.threads()) {
    Thread& thread = process.threads[entry.serial()];
    add_bounded(thread.allocated_bytes, entry.allocated_bytes(), -largest_amount);
    for (int i = 0; i < std::min({entry.classes_size(), entry.counts_size(), entry.bytes_size()}); ++i) {
      if (entry.classes(i) >= names.size()) continue;
      auto& [count, bytes] = thread.classes[names[entry.classes(i)]];
      add_bounded(count, entry.counts(i));
      add_bounded(bytes, entry.bytes(i));
    }
  }
}

void AllocationBuilder::add_interval(const Interval& interval, Process& process) {
  for (const ThreadInterval& row : interval.threads) {
    process.lost_counters |= row.exited && row.identity->kind() == records::JAVA && !row.work.allocated_bytes;
    if (!row.work.allocated_bytes) continue;
    Thread& thread = process.uncounted_threads[row.identity->tid()];
    thread.identity = *row.identity;
    add_bounded(thread.allocated_bytes, *row.work.allocated_bytes);
  }
}

void AllocationBuilder::list_threads() {
  const auto list = [&](const Thread& thread) {
    if (thread.allocated_bytes <= 0 && thread.classes.empty()) return;
    AllocatingThread& row = result_.threads.emplace_back();
    row.identity = thread.identity;
    row.allocated_bytes = std::max<int64_t>(thread.allocated_bytes, 0);
    for (const auto& [name, figures] : thread.classes) {
      row.classes.push_back({*name, figures.first, figures.second});
      add_bounded(row.counted_bytes, figures.second);
    }
    sort_largest_first(row.classes, &AllocatingThread::Part::bytes, &AllocatingThread::Part::name);
  };
  for (const auto& [key, process] : processes_) {
    if (process.has_census) {
      for (const auto& [serial, thread] : process.threads) list(thread);
      continue;
    }
    if (process.lost_counters && result_.doubt.empty())
      result_.doubt = "some threads exited unseen, and what they allocated last is missing from the total";
    for (const auto& [tid, thread] : process.uncounted_threads) {
      list(thread);
      add_bounded(expected_bytes_.emplace(expected_bytes_.value_or(0)), thread.allocated_bytes);
    }
  }
  sort_largest_first(result_.threads, &AllocatingThread::allocated_bytes,
                     [](const AllocatingThread& row) -> const std::string& { return row.identity.name(); });
}

// The threads' counters leave fillers out, so what was counted beyond them is the fillers that looked like objects.
void AllocationBuilder::take_out_fillers(int64_t excess) {
  for (auto& [name, type] : classes_) {
    ObjectTally& tally = type.tally;
    if (excess == 0) tally.doubtful_bytes = 0;
    if (name != "int[]" || excess <= 0 || tally.doubtful_bytes == 0) continue;
    const int64_t taken = std::min(excess, tally.doubtful_bytes);
    tally.bytes -= taken;
    tally.doubtful_bytes = 0;
    type.estimate = true;  // How many they were is not known.
    result_.counted_bytes -= taken;
    add_bounded(result_.filler_bytes.emplace(result_.filler_bytes.value_or(0)), taken);
  }
}

Allocations AllocationBuilder::finish() {
  result_.profile = std::make_shared<const Profile>(samples_.finish());
  list_threads();
  const bool counted = result_.basis != Basis::none;
  if (!counted && !expected_bytes_) return std::move(result_);
  if (!counted) result_.basis = result_.profile->rows.empty() ? Basis::totals : Basis::sampled;
  const bool over_time = !counted || result_.basis == Basis::followed;
  if (over_time && start_ns_ && *start_ns_ >= 0 && end_ns_ > *start_ns_) result_.duration_ns = end_ns_ - *start_ns_;

  for (const auto& [name, type] : classes_) add_bounded(result_.counted_bytes, type.tally.bytes);
  const int64_t expected = std::max<int64_t>(expected_bytes_.value_or(result_.counted_bytes), 0);
  if (result_.basis == Basis::followed) take_out_fillers(result_.counted_bytes - expected);
  if (result_.counted_bytes > expected && result_.doubt.empty())
    result_.doubt = "more was counted than the threads' own counters show, as when a recording is cut at either end";

  const int64_t missed = std::max<int64_t>(expected - result_.counted_bytes, 0);
  result_.bytes = expected;
  result_.exact = counted && missed == 0 && result_.doubt.empty() && result_.cut_off.empty();
  if (result_.cut_off.empty() && (expected_bytes_ || result_.basis != Basis::heap))
    result_.coverage = missed == 0 ? 1 : static_cast<double>(result_.counted_bytes) / static_cast<double>(expected);
  for (auto& [name, type] : classes_) {
    const ObjectTally& tally = type.tally;
    if (tally.bytes == 0) continue;
    const bool exact = result_.exact && !type.estimate && tally.doubtful_bytes == 0;
    if (result_.basis != Basis::followed) add_bounded(result_.error_bytes, tally.doubtful_bytes);
    result_.classes.push_back({name, tally.count, tally.bytes, exact, tally.doubtful_bytes, std::move(type.tally), {}});
  }

  if (result_.basis != Basis::totals) estimate_missed(missed, result_);
  find_sites(result_);
  sort_largest_first(result_.classes, &AllocatedClass::bytes, &AllocatedClass::name);
  if (counted) {
    for (result_.count = 0; const AllocatedClass& row : result_.classes)
      add_bounded(*result_.count, row.count.value_or(0));
  }
  return std::move(result_);
}

}  // namespace jvmscope::analysis
