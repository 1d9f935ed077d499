#include "userspace/view/profile_tables.hpp"

#include <algorithm>

#include "userspace/analysis/call_tree.hpp"
#include "userspace/analysis/thread_pools.hpp"
#include "userspace/records/frames.hpp"
#include "userspace/view/common_columns.hpp"

namespace jvmscope::view {
namespace {

using records::Frame;
using Place = Column::Place;
using Unit = Profile::Unit;

/// What differs between the tables of time, of bytes and of events.
struct Measure {
  std::string_view self_key;
  std::string_view total_key;
  std::string_view heading;
  Cell (*cell)(int64_t);
};

constexpr std::array measures{
    Measure{"self_ns", "total_ns", "TIME", [](int64_t value) { return Cell(Nanoseconds{value}); }},
    Measure{"self_bytes", "total_bytes", "BYTES", [](int64_t value) { return Cell(Bytes{value}); }},
    Measure{"self_events", "total_events", "EVENTS", [](int64_t value) { return Cell(value); }},
};

/// A table whose fields depend on the profile's unit. `make` is called once for each.
template <class Row, class Make>
Table measured_table(std::string_view type, Layout layout, const Profile& profile, std::vector<Row> rows, Make make) {
  static const std::array<Fields<Row>, 3> fields{make(measures[0]), make(measures[1]), make(measures[2])};
  return Table(type, layout, fields.at(static_cast<size_t>(profile.unit)), std::move(rows));
}

template <class Item>
struct Part : Item {
  int64_t whole;
};

int64_t total_weight(const Profile& profile) {
  int64_t total = 0;
  for (const Profile::Row& row : profile.rows) total += row.weight;
  return total;
}

template <class Item>
std::vector<Part<Item>> parts_of(const Profile& profile, std::vector<Item> items, size_t limit) {
  const int64_t whole = total_weight(profile);
  std::vector<Part<Item>> parts;
  for (size_t i = 0; i < std::min(items.size(), limit); ++i) parts.push_back({std::move(items[i]), whole});
  return parts;
}

const Frame* frame_at_end(const Profile& profile, const Profile::Row& row, Frame::Kind kind) {
  const std::vector<uint32_t>& stack = profile.stacks[row.stack];
  if (stack.empty()) return nullptr;
  const Frame& frame = profile.frames[kind == Frame::CLASS ? stack.front() : stack.back()];
  return frame.kind() == kind ? &frame : nullptr;
}

std::vector<std::string> displayed(const Profile& profile, uint32_t stack) {
  std::vector<std::string> frames;
  for (const uint32_t frame : profile.stacks[stack]) frames.push_back(records::display(profile.frames[frame]));
  return frames;
}

bool is_wait_for_signal(std::string_view frame) {
  return frame.starts_with("java.lang.Object.wait") || frame.find("$ConditionObject.await") != std::string_view::npos;
}

}  // namespace

Table profile_summary(const Profile& profile) {
  struct Summary {
    std::string event;
    int64_t total = 0;
    int64_t count = 0;
    int64_t cut = 0;
    int64_t broken = 0;
  };
  Summary summary{profile.counts_objects ? "object__alloc" : profile.event, total_weight(profile)};
  for (const Profile::Row& row : profile.rows) {
    summary.count += row.count;
    const Frame* marker = frame_at_end(profile, row, Frame::MARKER);
    if (marker != nullptr) (marker->name() == "[cut]" ? summary.cut : summary.broken) += row.count;
  }
  return measured_table("profile_summary", Layout::line, profile, std::vector{summary}, [](const Measure& measure) {
    return Fields<Summary>{
        {{"event", "event"}, [](const Summary& row) { return row.event; }},
        {{measure.total_key, "total"}, [&](const Summary& row) { return measure.cell(row.total); }},
        {{"count", "count"}, [](const Summary& row) { return row.count; }},
        {{"cut", "cut"}, [](const Summary& row) { return row.cut; }},
        {{"broken", "broken"}, [](const Summary& row) { return row.broken; }},
    };
  });
}

Table profile_classes(const Profile& profile, size_t limit) {
  struct Total {
    std::string name;
    std::string owner;
    int64_t count = 0;
    int64_t weight = 0;
  };
  std::map<std::pair<std::string, std::string>, Total> by_name;
  for (const Profile::Row& row : profile.rows) {
    const Frame* klass = frame_at_end(profile, row, Frame::CLASS);
    if (klass == nullptr) continue;
    const std::string owner = row.owner ? profile.threads[*row.owner].name() : "";
    // The threads of a pool take turns at a lock, and share a row.
    const std::string pool = analysis::pool_of(owner);
    Total& total = by_name.try_emplace({klass->name(), pool}, Total{klass->name(), owner}).first->second;
    if (total.owner != owner) total.owner = pool;
    total.count += row.count;
    total.weight += row.weight;
  }
  std::vector<Total> totals;
  totals.reserve(by_name.size());
  for (auto& [key, total] : by_name) totals.push_back(std::move(total));
  std::ranges::sort(totals, {},
                    [](const Total& total) { return std::pair(-total.weight, std::string_view(total.name)); });

  using Row = Part<Total>;
  const auto make = [](const Measure& measure) {
    const bool locks = measure.total_key == "total_ns";
    Fields<Row> fields{
        {{"", "%"}, [](const Row& row) { return Share{row.weight, row.whole}; }},
        {{measure.total_key, measure.heading}, [&](const Row& row) { return measure.cell(row.weight); }},
        {{"count", locks ? "WAITS" : "COUNT"}, [](const Row& row) { return row.count; }},
        {{"name", locks ? "LOCK" : "CLASS", "", 0, Place::left}, [](const Row& row) { return row.name; }},
    };
    if (locks) {
      fields.push_back(
          {{"owner", "HELD BY", "", 0, Place::left}, [](const Row& row) { return text_or_unknown(row.owner); }});
    }
    return fields;
  };
  return measured_table(profile.unit == Unit::bytes ? "allocated_class" : "lock", Layout::rows, profile,
                        parts_of(profile, std::move(totals), limit), make);
}

Table hot_methods(const Profile& profile, size_t limit, bool callers) {
  std::vector<analysis::MethodTotal> methods = analysis::method_totals(profile);
  if (!callers) std::erase_if(methods, [](const auto& method) { return method.self == 0; });
  using Row = Part<analysis::MethodTotal>;
  const auto make = [](const Measure& measure) {
    return Fields<Row>{
        {{"", "SELF%"}, [](const Row& row) { return Share{row.self, row.whole}; }},
        {{"", "TOTAL%"}, [](const Row& row) { return Share{row.total, row.whole}; }},
        {{measure.self_key, measure.heading}, [&](const Row& row) { return measure.cell(row.self); }},
        {{measure.total_key, ""}, [&](const Row& row) { return measure.cell(row.total); }},
        {{"self_count", "COUNT"}, [](const Row& row) { return row.self_count; }},
        {{"name", "METHOD", "", 0, Place::left}, [](const Row& row) { return row.name; }},
    };
  };
  return measured_table("method", Layout::rows, profile, parts_of(profile, std::move(methods), limit), make);
}

Table call_tree_table(const Profile& profile, bool by_thread) {
  using Row = Part<analysis::CallNode>;
  static const Fields<Row> fields{
      {{"", "TOTAL%"}, [](const Row& row) { return Share{row.total, row.whole}; }},
      {{"", "SELF%"}, [](const Row& row) { return row.self == 0 ? Cell(std::string()) : Share{row.self, row.whole}; }},
      {{"", "CALLS OF 2% OR MORE", "", 0, Place::left},
       [](const Row& row) { return std::string(2 * row.indent, ' ') + (row.starts_branch ? "+ " : "  ") + row.name; }},
  };
  const int64_t least = std::max<int64_t>(total_weight(profile) / 50, 1);
  return {"call", Layout::rows, fields, parts_of(profile, analysis::call_tree(profile, by_thread, least), SIZE_MAX)};
}

Table profile_stacks(const Profile& profile, size_t limit) {
  struct Row : Profile::Row {
    const Profile* of;
  };
  std::vector<Row> rows;
  for (size_t i = 0; i < std::min(profile.rows.size(), limit); ++i) rows.push_back({profile.rows[i], &profile});
  return measured_table("profile_stack", Layout::rows, profile, std::move(rows), [](const Measure& measure) {
    return Fields<Row>{
        {{"tid", ""}, [](const Row& row) { return int64_t{row.of->threads[row.thread].tid()}; }},
        {{"name", ""}, [](const Row& row) { return row.of->threads[row.thread].name(); }},
        {{"kind", ""}, [](const Row& row) { return kind_name(row.of->threads[row.thread].kind()); }},
        {{"count", ""}, [](const Row& row) { return row.count; }},
        {{measure.total_key, ""}, [&](const Row& row) { return measure.cell(row.weight); }},
        {{"frames", "", "", 0, Place::json_only}, [](const Row& row) { return displayed(*row.of, row.stack); }},
    };
  });
}

std::vector<Finding> profile_findings(const Profile& profile) {
  std::map<std::pair<std::string, std::string>, Profile::Row> by_place;
  for (const Profile::Row& row : profile.wake_ups) {
    const std::vector<std::string> frames = displayed(profile, row.stack);
    if (frames.empty() || row.count == 0) continue;
    // The JDK's queues and pools wake one thread for each task, however fast those come, and its latches must wake all.
    const auto own = std::find_if_not(frames.begin() + 1, frames.end(), records::is_of_jdk);
    if (own == frames.end() || !is_wait_for_signal(own[-1])) continue;
    Profile::Row& bursts = by_place[{frames.front(), *own}];
    bursts.count += row.count;
    bursts.weight += row.weight;
  }
  std::vector<Finding> findings;
  findings.reserve(by_place.size());
  for (const auto& [place, bursts] : by_place) {
    findings.push_back(
        {"mass_wake_up", fmt::format("Many threads that wait for one {} are woken at once", place.first),
         fmt::format("wake-ups: {}, of {} threads on average, in {}", bursts.count, bursts.weight / bursts.count,
                     place.second),
         "If only one of them can go on, wake one: notify or signal, in place of notifyAll or signalAll"});
  }
  return findings;
}

}  // namespace jvmscope::view
