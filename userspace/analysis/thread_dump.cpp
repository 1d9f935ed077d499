#include "userspace/analysis/thread_dump.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "userspace/records/frames.hpp"

namespace jvmscope::analysis {

using records::ThreadDump;

const ThreadDump::Lock* awaited_lock(const ThreadDump::Thread& thread) {
  return !thread.locks().empty() && thread.locks(0).relation() != ThreadDump::Lock::HOLDS ? &thread.locks(0) : nullptr;
}

// A thread waits for one other at most, so following the owners from each in turn visits every thread once.
std::vector<ThreadGroup> find_deadlocks(const ThreadDump& dump) {
  constexpr int none = -1;
  const auto owner_for = [&](int index) {
    const ThreadDump::Lock* lock = awaited_lock(dump.threads(index));
    return lock != nullptr && lock->has_owner() ? static_cast<int>(lock->owner()) : none;
  };
  std::vector<ThreadGroup> deadlocks;
  std::vector<int> reached_from(dump.threads().size(), none);
  for (int start = 0; start < dump.threads().size(); ++start) {
    int index = start;
    for (; index != none && reached_from[index] == none; index = owner_for(index)) reached_from[index] = start;
    if (index == none || reached_from[index] != start) continue;
    ThreadGroup& cycle = deadlocks.emplace_back(1, index);
    for (int next = owner_for(index); next != index; next = owner_for(next)) cycle.push_back(next);
  }
  return deadlocks;
}

void confirm_deadlocks(ThreadDump& dump, const ThreadDump& later) {
  const auto tids_of = [](const ThreadDump& of, const ThreadGroup& cycle) {
    std::set<int32_t> tids;
    for (const int index : cycle) tids.insert(of.threads(index).identity().tid());
    return tids;
  };
  std::set<std::set<int32_t>> lasting;
  for (const ThreadGroup& cycle : find_deadlocks(later)) lasting.insert(tids_of(later, cycle));
  for (const ThreadGroup& cycle : find_deadlocks(dump)) {
    if (lasting.contains(tids_of(dump, cycle))) continue;
    for (const int index : cycle) dump.mutable_threads(index)->mutable_locks(0)->clear_owner();
  }
}

std::vector<ThreadGroup> group_threads(const ThreadDump& dump, bool fold) {
  // The same line may be interpreted in one thread and compiled in another.
  std::map<std::string, uint32_t> lines;
  std::vector<uint32_t> line_of;
  for (const auto& frame : dump.frames())
    line_of.push_back(lines.try_emplace(display(frame), lines.size()).first->second);

  std::vector<ThreadGroup> groups;
  std::map<std::vector<uint32_t>, size_t> by_place;
  for (int index = 0; index < dump.threads().size(); ++index) {
    const ThreadDump::Thread& thread = dump.threads(index);
    size_t group = groups.size();
    if (fold && !thread.frames().empty()) {
      std::vector<uint32_t> place{thread.status()};
      for (const uint32_t frame : thread.frames()) place.push_back(line_of[frame]);
      group = by_place.try_emplace(std::move(place), group).first->second;
    }
    groups.resize(std::max(groups.size(), group + 1));
    groups[group].push_back(index);
  }
  std::ranges::sort(groups, {}, [](const ThreadGroup& group) { return std::pair(-std::ssize(group), group.front()); });
  return groups;
}

}  // namespace jvmscope::analysis
