#include "userspace/analysis/flames.hpp"

#include <numeric>
#include <ranges>

#include "userspace/analysis/generated_names.hpp"
#include "userspace/analysis/thread_pools.hpp"
#include "userspace/records/frames.hpp"

namespace jvmscope::analysis {
namespace {

constexpr size_t most_calls = 100'000;
constexpr size_t most_name_bytes = 1'200'000;
constexpr size_t most_cells = 80'000;

Flames::Kind kind_of(const records::Frame& frame) {
  if (records::is_java(frame)) return Flames::Kind::java;
  switch (frame.kind()) {
    case records::Frame::KERNEL:
      return Flames::Kind::kernel;
    case records::Frame::MARKER:
      return Flames::Kind::marker;
    case records::Frame::CLASS:
      return Flames::Kind::klass;
    default:
      return Flames::Kind::native;
  }
}

uint64_t pair_of(uint32_t high, uint32_t low) {
  return uint64_t{high} << 32 | low;
}

}  // namespace

uint32_t Flames::frame_named(const std::string& name, Kind kind) {
  const auto [known, is_new] = frame_numbers_.try_emplace(name + static_cast<char>(kind), frames.size());
  if (is_new) frames.push_back({name, kind});
  return known->second;
}

uint32_t Flames::call_from(uint32_t caller, uint32_t frame) {
  const auto [known, is_new] = call_numbers_.try_emplace(pair_of(caller, frame), calls.size());
  if (is_new) calls.push_back({caller, frame});
  return known->second;
}

void Flames::add(const std::string& event, int64_t time_ns, const Profile& profile, const Profile::Row& row,
                 const std::string& group) {
  while (profile_frames_.size() < profile.frames.size()) {
    const records::Frame& frame = profile.frames[profile_frames_.size()];
    profile_frames_.push_back(frame_named(has_stable_names ? stable_name(frame.name()) : frame.name(), kind_of(frame)));
  }
  const uint32_t root = call_from(0, frame_named(group, Kind::threads));
  const auto [leaf, is_new] = leaves_.try_emplace(pair_of(root, row.stack), root);
  if (is_new) {
    for (const uint32_t frame : profile.stacks[row.stack] | std::views::reverse)
      leaf->second = call_from(leaf->second, profile_frames_[frame]);
  }
  const uint32_t call =
      row.owner ? call_from(leaf->second, frame_named(pool_of(profile.threads[*row.owner].name()), Kind::owner))
                : leaf->second;

  auto found = events.find(event);
  if (found == events.end()) found = events.emplace(event, Event{unit_of(event)}).first;
  found->second.samples.add({time_ns, time_ns}, call,
                            {static_cast<double>(row.weight), static_cast<double>(row.count)});
}

/// For each call, the largest share that it has of any event, its callees included. So none outranks its caller.
std::vector<double> Flames::importance() const {
  std::vector<double> shares(calls.size());
  for (const auto& [name, event] : events) {
    std::vector<double> totals(calls.size());
    for (const auto& cell : event.samples.cells()) totals[cell.key] += cell.amounts[0];
    for (size_t call = calls.size() - 1; call > 0; --call) totals[calls[call].caller] += totals[call];
    for (size_t call = 0; call < calls.size(); ++call)
      shares[call] = std::max(shares[call], totals[call] / std::max(totals[0], 1.0));
  }
  return shares;
}

void Flames::prune(size_t max_calls, size_t max_name_bytes) {
  const std::vector<double> shares = importance();
  std::vector<uint32_t> ranked(calls.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::ranges::stable_sort(ranked, std::greater(), [&](uint32_t call) { return shares[call]; });

  Flames pruned;
  std::vector<uint32_t> renumbered(calls.size());
  std::vector<bool> kept(calls.size());
  kept[0] = true;
  size_t name_bytes = 0;
  const auto keep = [&](uint32_t call, uint32_t new_caller) {
    const Frame& frame = frames[calls[call].frame];
    const size_t known_frames = pruned.frames.size();
    renumbered[call] = pruned.call_from(new_caller, pruned.frame_named(frame.name, frame.kind));
    if (pruned.frames.size() > known_frames) name_bytes += frame.name.size();
    kept[call] = true;
  };
  const auto has_room = [&](size_t thirds) {
    return pruned.calls.size() * 3 < max_calls * thirds && name_bytes * 3 < max_name_bytes * thirds;
  };
  const size_t thirds_for_whole_stacks = calls.size() <= max_calls ? 3 : 2;
  for (const uint32_t call : ranked | std::views::drop(1)) {
    if (has_room(thirds_for_whole_stacks)) keep(call, renumbered[calls[call].caller]);
  }
  for (uint32_t call = 1; call < calls.size(); ++call) {
    const uint32_t caller = calls[call].caller;
    if (kept[call]) continue;
    renumbered[call] = kept[caller]
                           ? pruned.call_from(renumbered[caller], pruned.frame_named("[small calls]", Kind::marker))
                           : renumbered[caller];
  }
  std::vector<bool> is_leaf(calls.size());
  for (const auto& [name, event] : events) {
    for (const auto& cell : event.samples.cells()) is_leaf[cell.key] = true;
  }
  for (const uint32_t call : ranked) {
    if (is_leaf[call] && !kept[call] && has_room(3)) keep(call, renumbered[call]);
  }
  for (auto& [name, event] : events) event.samples.rekey([&](uint32_t call) { return renumbered[call]; });
  pruned.events = std::move(events);
  *this = std::move(pruned);
}

void Flames::finish(double share) {
  prune(static_cast<size_t>(most_calls * share), static_cast<size_t>(most_name_bytes * share));
  for (auto& [name, event] : events) event.samples.shrink(static_cast<size_t>(most_cells * share) / events.size());
}

Flames flames_of(const Profile& profile, bool by_thread) {
  Flames flames;
  for (const Profile::Row& row : profile.rows) {
    const std::string& name = profile.threads[row.thread].name();
    flames.add(profile.event, 0, profile, row, by_thread ? name : pool_of(name));
  }
  flames.finish(1);
  return flames;
}

}  // namespace jvmscope::analysis
