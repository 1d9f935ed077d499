#include "userspace/view/prstat_tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "userspace/base/text.hpp"
#include "userspace/view/common_columns.hpp"
#include "userspace/view/units.hpp"

namespace jvmscope::view {
namespace {

using analysis::Interval;
using analysis::ThreadInterval;
using records::Microstate;
using enum Column::Place;

/// A thread, a process or a user.
struct Entry {
  const Interval* process = nullptr;
  const ThreadInterval* thread = nullptr;  // For a process, its busiest.
  bool is_thread = false;
  std::string user;
  analysis::Work work;
  int64_t count = 0;  // Of threads, or for a user without -L, of processes.
  int64_t lifetime_cpu_ns = 0;
  int64_t virtual_bytes = 0;
  int64_t resident_bytes = 0;
};

using Row = const Entry&;

Cell percent_with_sign(int64_t part, int64_t whole) {
  return whole > 0 ? Cell(format_prstat_cell(Share{part, whole}) + "%") : Cell();
}

Field<Entry> state_field(std::string_view key, std::string_view heading, std::vector<Microstate> states) {
  return {{key, heading, "", 3}, [states = std::move(states)](Row row) {
            Share share{0, row.work.states.total()};
            for (const Microstate state : states) share.value += row.work.states[state];
            return share;
          }};
}

/// A count is a number in JSON, and three characters in text.
void add_count(Fields<Entry>& fields, std::string_view key, std::string_view heading,
               std::optional<int64_t> (*count)(Row)) {
  fields.push_back({{key, ""}, [=](Row row) { return cell_of<int64_t>(count(row)); }});
  fields.push_back(
      {{"", heading, "", 3}, [=](Row row) { return count(row) ? Cell(format_prstat_count(*count(row))) : Cell(); }});
}

void add_microstates(Fields<Entry>& fields) {
  using namespace records;
  // Linux does not time traps, nor tell a fault on text from one on data.
  const auto unknown = [](Row) { return Cell(); };
  fields.insert(fields.end(), {
                                  state_field("user_ns", "USR", {USER}),
                                  state_field("system_ns", "SYS", {SYSTEM}),
                                  {{"", "TRP", "", 3}, unknown},
                                  {{"", "TFL", "", 3}, unknown},
                                  state_field("fault_ns", "DFL", {FAULT}),
                                  state_field("lock_ns", "LCK", {SAFEPOINT, LOCK, WAIT}),
                                  state_field("sleep_ns", "SLP", {SLEEP, IO}),
                                  state_field("latency_ns", "LAT", {RUNQUEUE, THROTTLED}),
                              });
  add_count(fields, "voluntary_switches", "VCX", [](Row row) { return std::optional(row.work.voluntary_switches); });
  add_count(fields, "involuntary_switches", "ICX",
            [](Row row) { return std::optional(row.work.involuntary_switches); });
  add_count(fields, "system_calls", "SCL", [](Row row) { return row.work.system_calls; });
  add_count(fields, "signals", "SIG", [](Row row) { return row.work.signals; });
}

void add_sizes(Fields<Entry>& fields) {
  fields.push_back({{"virtual_bytes", "SIZE", "", 5}, [](Row row) { return Bytes{row.virtual_bytes}; }});
  fields.push_back({{"resident_bytes", "RSS", "", 5}, [](Row row) { return Bytes{row.resident_bytes}; }});
}

void add_times(Fields<Entry>& fields) {
  fields.push_back({{"lifetime_cpu_ns", "TIME", "", 9}, [](Row row) { return Nanoseconds{row.lifetime_cpu_ns}; }});
  fields.push_back({{"cpu_ns", ""}, [](Row row) { return Nanoseconds{row.work.states.cpu()}; }});
  // Of all the CPUs together, as on Solaris.
  fields.push_back({{"", "CPU", "", 4}, [](Row row) {
                      return percent_with_sign(row.work.states.cpu(),
                                               row.process->length_ns * row.process->process->host_cpus());
                    }});
}

Cell state_of(Row row) {
  if (row.thread->state == records::USER) return fmt::format("cpu{}", row.thread->cpu);
  if (row.thread->state == records::THROTTLED) return "wait";  // Solaris's word for being held back by a CPU cap.
  return row.thread->state == records::RUNQUEUE ? "run" : "sleep";
}

std::string label_of(Row row) {
  const std::string command = valid_utf8(row.process->process->command().substr(0, 12));
  if (!row.is_thread) return fmt::format("{}/{}", command, row.count);
  return fmt::format("{}/{} {}", command, row.thread->identity->tid(), row.thread->identity->name());
}

Field<Entry> user_field() {
  return {{"user", "USERNAME", "", 8, left}, [](Row row) { return row.user; }};
}

Fields<Entry> make_fields(bool microstates, bool per_thread) {
  Fields<Entry> fields{
      {{"time_ns", ""}, [](Row row) { return time_cell(row.process->end_ns, *row.process->process); }},
      {{"pid", "PID", "", 6}, [](Row row) { return pid_cell(row.process->pid); }},
      user_field(),
      {{"command", ""}, [](Row row) { return row.process->process->command(); }},
      {{"interval_ns", ""}, [](Row row) { return Nanoseconds{row.work.states.total()}; }},
  };
  if (per_thread) {
    fields.push_back({{"tid", ""}, [](Row row) { return int64_t{row.thread->identity->tid()}; }});
    fields.push_back({{"name", ""}, [](Row row) { return row.thread->identity->name(); }});
  } else {
    fields.push_back({{"threads", ""}, [](Row row) { return row.count; }});
  }
  if (microstates) {
    add_microstates(fields);
  } else {
    constexpr int64_t default_priority = 20;
    add_sizes(fields);
    fields.push_back({{"state", "STATE", "", 6, left}, state_of});
    fields.push_back({{"priority", "PRI", "", 3}, [](Row row) { return int64_t{row.thread->priority}; }});
    fields.push_back({{"nice", "NICE", "", 4}, [](Row row) {
                        return cell_if<int64_t>(row.thread->priority >= 0, row.thread->priority - default_priority);
                      }});
    add_times(fields);
  }
  fields.push_back({{"", per_thread ? "PROCESS/LWPID" : "PROCESS/NLWP", "", 0, left}, label_of});
  return fields;
}

Fields<Entry> make_user_fields(bool per_thread) {
  Fields<Entry> fields{{{"count", per_thread ? "NLWP" : "NPROC", "", 6}, [](Row row) { return row.count; }},
                       user_field()};
  add_sizes(fields);
  fields.push_back({{"", "MEMORY", "", 6}, [](Row row) {
                      return percent_with_sign(row.resident_bytes, row.process->process->host_memory_bytes());
                    }});
  add_times(fields);
  return fields;
}

bool selects(const std::set<uint32_t>& chosen, uint32_t value) {
  return chosen.empty() || chosen.contains(value);
}

/// Adds the process's own entry to `processes`, and those of its threads to `threads`.
void add_entries(const Interval& interval, const PrstatOptions& options, std::vector<Entry>& processes,
                 std::vector<Entry>& threads) {
  const records::Process& description = *interval.process;
  if (!selects(options.real_uids, description.uid()) || !selects(options.effective_uids, description.effective_uid()))
    return;

  Entry process;
  process.process = &interval;
  process.user = options.numeric_users ? std::to_string(description.uid()) : description.user();
  process.virtual_bytes = interval.gauges.virtual_bytes();
  process.resident_bytes = interval.gauges.resident_bytes();
  const Entry pattern = process;
  process.lifetime_cpu_ns = interval.gauges.cpu_ns();
  for (const ThreadInterval& thread : interval.threads) {
    if (!selects(options.cpus, thread.cpu)) continue;
    process.work += thread.work;
    if (thread.exited) continue;
    ++process.count;
    if (process.thread == nullptr || thread.work.states.cpu() > process.thread->work.states.cpu())
      process.thread = &thread;
    if (!options.per_thread) continue;
    Entry& entry = threads.emplace_back(pattern);
    entry.thread = &thread;
    entry.is_thread = true;
    entry.work = thread.work;
    entry.lifetime_cpu_ns = thread.lifetime_cpu_ns;
  }
  if (process.thread != nullptr) processes.push_back(std::move(process));
}

std::vector<Entry> by_user(const std::vector<Entry>& processes, bool per_thread) {
  std::vector<Entry> users;
  for (Row process : processes) {
    const int64_t count = per_thread ? process.count : 1;
    const auto user = std::ranges::find(users, process.user, &Entry::user);
    if (user == users.end()) {
      users.emplace_back(process).count = count;
      continue;
    }
    user->count += count;
    user->work += process.work;
    user->lifetime_cpu_ns += process.lifetime_cpu_ns;
    user->virtual_bytes += process.virtual_bytes;
    user->resident_bytes += process.resident_bytes;
  }
  return users;
}

std::vector<Entry> first_rows(std::vector<Entry> entries, const PrstatOptions& options, size_t count) {
  const auto key = [&](Row row) {
    // A lower number is a higher priority on Linux.
    const std::array keys{row.work.states.cpu(), -int64_t{row.thread->priority}, row.resident_bytes, row.virtual_bytes,
                          row.lifetime_cpu_ns};
    return keys.at(static_cast<size_t>(options.sort)) * (options.ascending ? 1 : -1);
  };
  std::ranges::stable_sort(entries, {}, key);
  entries.resize(std::min(count, entries.size()));
  return entries;
}

}  // namespace

std::vector<Table> prstat_report(const std::vector<Interval>& round, const PrstatOptions& options) {
  static const std::array fields{make_fields(false, false), make_fields(false, true), make_fields(true, false),
                                 make_fields(true, true)};
  static const std::array user_fields{make_user_fields(false), make_user_fields(true)};

  std::vector<Entry> processes;
  std::vector<Entry> threads;
  for (const Interval& interval : round) add_entries(interval, options, processes, threads);
  int64_t thread_count = 0;
  for (Row process : processes) thread_count += process.count;

  std::vector<Table> tables;
  if (options.processes) {
    tables.emplace_back(options.per_thread ? "lwp" : "process", Layout::rows,
                        fields.at(2 * options.microstates + options.per_thread),
                        first_rows(options.per_thread ? std::move(threads) : processes, options, options.rows));
  }
  if (options.users) {
    tables.emplace_back("user", Layout::rows, user_fields.at(options.per_thread),
                        first_rows(by_user(processes, options.per_thread), options,
                                   options.processes ? options.user_rows : options.rows));
  }
  tables.back().footer = fmt::format("Total: {} processes, {} lwps, load averages: {:.2f}", processes.size(),
                                     thread_count, fmt::join(round.front().gauges.load_averages(), ", "));
  return tables;
}

std::string format_prstat_cell(const Cell& cell) {
  if (const auto* share = std::get_if<Share>(&cell); share != nullptr && share->whole > 0) {
    const double percent = 100.0 * static_cast<double>(share->value) / static_cast<double>(share->whole);
    return fmt::format("{:.{}f}", percent, percent < 9.95 ? 1 : 0);
  }
  if (const auto* time = std::get_if<Nanoseconds>(&cell)) {
    const int64_t seconds = time->value / 1'000'000'000;
    return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  }
  if (const auto* size = std::get_if<Bytes>(&cell)) {
    int64_t value = size->value / 1024;
    const char* unit = "KMGTP";
    for (; value > 9999; ++unit) value /= 1024;
    return fmt::format("{}{}", value, *unit);
  }
  return format_cell(cell);
}

std::string format_prstat_count(int64_t count) {
  if (count < 1'000) return std::to_string(count);
  if (count < 100'000) return fmt::format("{}K", count / 1'000);
  return count < 1'000'000 ? fmt::format(".{}M", count / 100'000) : fmt::format("{}M", count / 1'000'000);
}

}  // namespace jvmscope::view
