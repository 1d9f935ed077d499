#include "userspace/view/dump_tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "userspace/records/frames.hpp"
#include "userspace/view/common_columns.hpp"

namespace jvmscope::view {
namespace {

using analysis::awaited_lock;
using analysis::ThreadGroup;
using records::ThreadDump;
using Lock = ThreadDump::Lock;
using Thread = ThreadDump::Thread;

struct State {
  uint32_t status;
  std::string_view name;
  std::string_view detail;
  std::string_view activity;  // In the thread's first line.
};

constexpr std::array states{
    State{0x005, "RUNNABLE", "", "runnable"},
    State{0x0E1, "TIMED_WAITING", " (sleeping)", "waiting on condition"},
    State{0x191, "WAITING", " (on object monitor)", "in Object.wait()"},
    State{0x1A1, "TIMED_WAITING", " (on object monitor)", "in Object.wait()"},
    State{0x291, "WAITING", " (parking)", "waiting on condition"},
    State{0x2A1, "TIMED_WAITING", " (parking)", "waiting on condition"},
    State{0x401, "BLOCKED", " (on object monitor)", "waiting for monitor entry"},
    State{0x002, "TERMINATED", "", "runnable"},
    State{0x000, "NEW", "", "runnable"},
};

/// Null for a thread that has none.
const State* state_of(const Thread& thread) {
  const auto* state = std::ranges::find(states, thread.status(), &State::status);
  return thread.has_java_id() && state != states.end() ? state : nullptr;
}

std::string quoted(const Thread& thread) {
  return '"' + thread.identity().name() + '"';
}

std::string object_of(const Lock& lock) {
  return fmt::format("<{:#018x}> (a {})", lock.address(), lock.class_name());
}

std::string heading(const Thread& thread) {
  std::string text = quoted(thread);
  if (thread.has_java_id()) {
    text += fmt::format(" #{}{} prio={}", thread.java_id(), thread.daemon() ? " daemon" : "", thread.priority());
  }
  const State* state = state_of(thread);
  return text + fmt::format(" tid={:#018x} nid={:#x} {}", thread.address(), thread.own_tid(),
                            state != nullptr ? state->activity : "runnable");
}

void add_stack(const ThreadDump& dump, const Thread& thread, const std::vector<std::string>& frames,
               std::vector<DumpLine>& lines) {
  constexpr std::array verbs{"locked", "waiting to lock", "waiting on", "waiting to re-lock in wait()",
                             "parking to wait for "};
  for (int i = 0; i < thread.frames().size(); ++i) {
    lines.push_back({true, frames[thread.frames(i)]});
    for (const Lock& lock : thread.locks()) {
      if (std::cmp_not_equal(lock.frame(), i)) continue;
      lines.push_back({true, fmt::format("- {} {}", verbs.at(lock.relation()), object_of(lock))});
      if (lock.has_owner())
        lines.push_back({true, "- owned by " + quoted(dump.threads(static_cast<int>(lock.owner())))});
    }
  }
}

std::vector<std::string> frame_lines(const ThreadDump& dump) {
  std::vector<std::string> lines;
  for (const records::Frame& frame : dump.frames()) {
    const bool has_library = frame.kind() == records::Frame::NATIVE_FUNCTION && frame.file() != frame.name();
    lines.push_back("at " + display(frame) + (has_library ? "(" + frame.file() + ")" : ""));
  }
  return lines;
}

std::string name_others(const ThreadDump& dump, const ThreadGroup& group) {
  constexpr size_t most_named = 5;
  std::string text = fmt::format("   {} more with this stack:", group.size() - 1);
  for (size_t i = 1; i < std::min(group.size(), most_named + 1); ++i) text += ' ' + quoted(dump.threads(group[i]));
  return group.size() > most_named + 1 ? text + " ..." : text;
}

}  // namespace

Table stack_table(int32_t pid, const ThreadDump& dump, bool fold) {
  struct Row {
    int32_t pid;
    const ThreadDump* dump;
    const Thread* thread;
    const Lock* lock;
    int64_t count;

    const Thread* owner() const {
      return lock != nullptr && lock->has_owner() ? &dump->threads(static_cast<int>(lock->owner())) : nullptr;
    }
  };
  constexpr auto list = Column::Place::json_only;
  static const Fields<Row> fields{
      {{"pid", ""}, [](const Row& row) { return int64_t{row.pid}; }},
      {{"tid", ""}, [](const Row& row) { return int64_t{row.thread->identity().tid()}; }},
      {{"name", ""}, [](const Row& row) { return row.thread->identity().name(); }},
      {{"kind", ""}, [](const Row& row) { return kind_name(row.thread->identity().kind()); }},
      {{"state", ""},
       [](const Row& row) { return state_of(*row.thread) ? Cell(std::string(state_of(*row.thread)->name)) : Cell(); }},
      {{"threads", ""}, [](const Row& row) { return row.count; }},
      {{"virtual_thread_id", ""},
       [](const Row& row) { return cell_if<int64_t>(row.thread->has_mounted(), row.thread->mounted().id()); }},
      {{"lock", ""}, [](const Row& row) { return row.lock ? Cell(row.lock->class_name()) : Cell(); }},
      {{"owner", ""}, [](const Row& row) { return row.owner() ? Cell(row.owner()->identity().name()) : Cell(); }},
      {{"owner_tid", ""},
       [](const Row& row) { return row.owner() ? Cell(int64_t{row.owner()->identity().tid()}) : Cell(); }},
      {{"frames", "", "", 0, list},
       [](const Row& row) {
         std::vector<std::string> frames;
         for (const uint32_t frame : row.thread->frames())
           frames.push_back(display(row.dump->frames(static_cast<int>(frame))));
         return frames;
       }},
  };
  std::vector<Row> rows;
  for (const ThreadGroup& group : analysis::group_threads(dump, fold)) {
    const Thread& thread = dump.threads(group.front());
    rows.push_back({pid, &dump, &thread, awaited_lock(thread), std::ssize(group)});
  }
  return {"stack", Layout::rows, fields, std::move(rows)};
}

std::vector<Finding> deadlock_findings(const ThreadDump& dump) {
  std::vector<Finding> findings;
  for (const ThreadGroup& cycle : analysis::find_deadlocks(dump)) {
    std::vector<std::string> waits;
    for (size_t i = 0; i < cycle.size(); ++i) {
      const Thread& thread = dump.threads(cycle[i]);
      waits.push_back(fmt::format("{} waits for a {} that {} holds", quoted(thread), awaited_lock(thread)->class_name(),
                                  quoted(dump.threads(cycle[(i + 1) % cycle.size()]))));
    }
    findings.push_back({"deadlock", fmt::format("{} threads are deadlocked", cycle.size()),
                        fmt::to_string(fmt::join(waits, "; ")), "Take these locks in the same order everywhere"});
  }
  return findings;
}

std::vector<DumpLine> thread_lines(const ThreadDump& dump, bool fold) {
  const std::vector<std::string> frames = frame_lines(dump);
  std::vector<DumpLine> lines;
  for (const ThreadGroup& group : analysis::group_threads(dump, fold)) {
    const Thread& thread = dump.threads(group.front());
    lines.push_back({false, heading(thread)});
    if (const State* state = state_of(thread)) {
      lines.push_back({false, fmt::format("   java.lang.Thread.State: {}{}", state->name, state->detail)});
    }
    if (thread.has_mounted()) {
      lines.push_back(
          {false, fmt::format("   Carrying virtual thread #{} {}", thread.mounted().id(), thread.mounted().name())});
    }
    add_stack(dump, thread, frames, lines);
    if (group.size() > 1) lines.push_back({false, name_others(dump, group)});
    lines.emplace_back();
  }
  return lines;
}

std::vector<DumpLine> deadlock_lines(const ThreadDump& dump) {
  const std::vector<ThreadGroup> deadlocks = analysis::find_deadlocks(dump);
  if (deadlocks.empty()) return {};
  const std::vector<std::string> frames = frame_lines(dump);
  std::vector<DumpLine> lines;
  const auto add = [&](std::initializer_list<std::string> texts) {
    for (const std::string& text : texts) lines.push_back({false, text});
  };
  for (const ThreadGroup& cycle : deadlocks) {
    add({"Found one Java-level deadlock:", std::string(29, '=')});
    for (const int index : cycle) {
      const Lock& lock = *awaited_lock(dump.threads(index));
      add({quoted(dump.threads(index)) + ':',
           lock.relation() == Lock::PARKED
               ? fmt::format("  waiting for ownable synchronizer {:#018x}, (a {}),", lock.address(), lock.class_name())
               : fmt::format("  waiting to lock monitor {0:#018x} (object {0:#018x}, a {1}),", lock.address(),
                             lock.class_name()),
           "  which is held by " + quoted(dump.threads(static_cast<int>(lock.owner()))), ""});
    }
    add({"Java stack information for the threads listed above:", std::string(51, '=')});
    for (const int index : cycle) {
      add({quoted(dump.threads(index)) + ':'});
      add_stack(dump, dump.threads(index), frames, lines);
    }
    add({""});
  }
  add({fmt::format("Found {} deadlock{}.", deadlocks.size(), deadlocks.size() == 1 ? "" : "s"), ""});
  return lines;
}

}  // namespace jvmscope::view
