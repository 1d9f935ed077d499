#include "userspace/view/thread_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "userspace/view/common_columns.hpp"
#include "userspace/view/counter_columns.hpp"
#include "userspace/view/units.hpp"

namespace jvmscope::view {
namespace {

using analysis::Interval;
using records::MemoryPool;
using enum Column::Place;
using Row = const ThreadRow&;

Cell mounted_cell(Row row) {
  using records::VirtualThread;
  static const Fields<VirtualThread> fields{
      {{"id", ""}, [](const VirtualThread& thread) { return thread.id(); }},
      {{"name", ""}, [](const VirtualThread& thread) { return thread.name(); }},
  };
  if (row.thread == nullptr || !row.thread->mounted) return {};
  return std::make_shared<const Table>("", Layout::line, fields, std::vector{*row.thread->mounted});
}

std::string label_of(Row row) {
  if (row.thread == nullptr) {
    return row.pool->threads > 1 ? fmt::format("{} ({} threads)", row.name(), row.pool->threads) : row.name();
  }
  std::string label = (row.pool ? "  " : "") + row.name();
  if (const auto& mounted = row.thread->mounted) {
    label += fmt::format(" > virtual #{}{}{}", mounted->id(), mounted->name().empty() ? "" : " ", mounted->name());
  }
  return row.thread->exited ? label + " (exited)" : label;
}

const Fields<ThreadRow>& thread_fields() {
  static const Fields<ThreadRow> all = [] {
    Fields<ThreadRow> fields{
        {{"time_ns", ""}, [](Row row) { return time_cell(row.interval->end_ns, *row.interval->process); }},
        {{"pid", ""}, [](Row row) { return pid_cell(row.interval->pid); }},
        {{"tid", "TID", "the thread's id in the kernel", 7},
         [](Row row) { return row.thread != nullptr ? Cell(int64_t{row.thread->identity->tid()}) : Cell(); }},
        {{"name", ""}, [](Row row) { return row.name(); }},
        {{"kind", "KIND", "java, gc, compiler, vm or native", 8, left}, [](Row row) { return kind_name(row.kind()); }},
        {{"threads", ""}, [](Row row) { return row.thread != nullptr ? 1 : row.pool->threads; }},
        {{"interval_ns", ""}, [](Row row) { return Nanoseconds{row.work().states.total()}; }},
        {{"cpu_ns", "CPU", "per cent of one CPU; the states after it are per cent of the thread's time", 4, right,
          Column::Tone::busy},
         [](Row row) { return Share{row.work().states.cpu(), row.interval->length_ns}; }},
    };
    add_state_fields(fields, [](Row row) -> auto& { return row.work().states; });
    fields.insert(
        fields.end(),
        {
            {{"allocated_bytes", "ALLOC", "bytes allocated in the Java heap", 6},
             [](Row row) {
               const auto& bytes = row.work().allocated_bytes;
               return bytes ? Cell(BytesIn{*bytes, row.interval->length_ns}) : Cell();
             }},
            {{"exited", ""}, [](Row row) { return row.thread != nullptr ? Cell(row.thread->exited) : Cell(); }},
            {{"virtual_thread", "", "", 0, json_only}, mounted_cell},
            {{"", "NAME", "the Java name, and after > the virtual thread that is mounted on it", 0, left}, label_of},
        });
    return fields;
  }();
  return all;
}

const records::Process* process_of(const std::vector<ThreadRow>& rows) {
  return rows.empty() ? nullptr : rows.front().interval->process.get();
}

/// With the columns of the process's counters before the name.
const Fields<ThreadRow>& counted(const Fields<ThreadRow>& fields, const records::Process* process) {
  if (process == nullptr) process = &records::Process::default_instance();
  return with_counters(fields, 1, process->counters(),
                       [](Row row) { return Counted{row.work().counts, row.interval->length_ns}; });
}

/// Busy threads come first, then those that are held up, then the application's own.
auto rank_of(Row row) {
  using namespace records;
  const StateTimes& times = row.work().states;
  const int64_t held_up = times.total() - times.cpu() - times[WAIT] - times[SLEEP];
  return std::tuple(-times.cpu(), -held_up, row.kind() != JAVA);
}

void sort_rows(std::vector<ThreadRow>& rows, const ThreadListing& listing) {
  const Fields<ThreadRow>& fields = counted(thread_fields(), process_of(rows));
  const auto field = std::ranges::find(fields, listing.sort, [](const auto& f) { return f.column.heading; });
  using Key = std::tuple<double, std::string, decltype(rank_of(rows[0])), size_t>;
  std::vector<Key> keys;
  keys.reserve(rows.size());
  for (Row row : rows) {
    // Names and ids ascend, and quantities descend.
    Cell cell = listing.sort == "NAME" ? Cell(row.name()) : field != fields.end() ? field->read(row) : Cell();
    auto* text = std::get_if<std::string>(&cell);
    const auto* share = std::get_if<Share>(&cell);
    auto number = static_cast<double>(plain_number(cell).value_or(-1));
    if (const auto* ratio = std::get_if<double>(&cell)) number = *ratio;
    if (share != nullptr) number /= static_cast<double>(std::max<int64_t>(share->whole, 1));
    keys.emplace_back(listing.sort == "TID" && row.thread != nullptr ? number : -number,
                      text != nullptr ? std::move(*text) : "", rank_of(row), keys.size());
  }
  std::ranges::stable_sort(keys);  // Merging suits rows that are mostly idle, and so already in order.
  if (listing.reversed) std::ranges::reverse(keys);

  std::vector<ThreadRow> sorted;
  sorted.reserve(rows.size());
  for (const Key& key : keys) sorted.push_back(std::move(rows[std::get<size_t>(key)]));
  rows = std::move(sorted);
}

bool passes(const ThreadListing& listing, const std::string& name) {
  return listing.filter.empty() || strcasestr(name.c_str(), listing.filter.c_str()) != nullptr;
}

std::vector<ThreadRow> fold(const std::vector<ThreadRow>& threads, const ThreadListing& listing) {
  std::map<std::string, std::vector<ThreadRow>> members;
  for (Row row : threads) members[analysis::pool_of(row.name())].push_back(row);

  std::vector<ThreadRow> heads;
  for (const auto& [name, rows] : members) {
    if (rows.size() == 1) {
      heads.push_back(rows.front());
      continue;
    }
    analysis::Pool pool{name, rows.front().kind(), std::ssize(rows), {}};
    for (Row row : rows) pool.work += row.work();
    heads.push_back({rows.front().interval, nullptr, std::make_shared<analysis::Pool>(std::move(pool))});
  }
  sort_rows(heads, listing);

  std::vector<ThreadRow> folded;
  for (Row head : heads) {
    folded.push_back(head);
    if (!head.pool || !listing.open_pools.contains(head.name())) continue;
    for (Row member : members[head.name()]) folded.push_back({member.interval, member.thread, head.pool});
  }
  return folded;
}

Table cut_table(std::string_view type, const Fields<ThreadRow>& fields, std::vector<ThreadRow> rows,
                std::optional<size_t> limit) {
  const size_t hidden = rows.size() - std::min(rows.size(), limit.value_or(SIZE_MAX));
  rows.resize(rows.size() - hidden);
  const Fields<ThreadRow>& all = counted(fields, process_of(rows));
  Table table(type, Layout::rows, all, std::move(rows));
  if (hidden > 0) table.footer = fmt::format("and {} more: -n sets how many rows are shown", hidden);
  return table;
}

Field<const Interval*> pool_field(std::string_view key, std::string_view heading, MemoryPool::Kind kind, bool used) {
  return {{key, heading}, [=](const Interval* interval) {
            const MemoryPool* pool = interval->pool(kind);
            if (pool == nullptr) return Cell();
            return used ? cell_if<Bytes>(pool->has_used_bytes(), pool->used_bytes())
                        : cell_if<Bytes>(pool->has_committed_bytes(), pool->committed_bytes());
          }};
}

bool sees_pauses(const Interval* interval) {
  return interval->process->jvm().tier() != records::Jvm::NO_PAUSES;
}

}  // namespace

std::vector<const Column*> thread_columns(const records::Process* process) {
  return columns_of(counted(thread_fields(), process));
}

Result<std::string> find_sort_column(std::string_view name) {
  std::vector<std::string_view> headings;
  const auto equals = [&](std::string_view other) {
    const auto lower = [](unsigned char c) { return std::tolower(c); };
    return !name.empty() && std::ranges::equal(other, name, {}, lower, lower);
  };
  std::vector<const Column*> columns = thread_columns();
  std::ranges::copy(usual_counter_columns(), std::back_inserter(columns));
  for (const Column* column : columns) {
    if (column->heading.empty()) continue;
    if (equals(column->heading) || equals(column->key.substr(column->key.find('.') + 1)))
      return std::string(column->heading);
    headings.push_back(column->heading);
  }
  return fail_usage("there is no column \"{}\": choose from {}", name, fmt::join(headings, ", "));
}

std::vector<ThreadRow> list_threads(const Interval& interval, const ThreadListing& listing) {
  std::vector<ThreadRow> rows;
  rows.reserve(interval.threads.size());
  for (const analysis::ThreadInterval& thread : interval.threads) {
    if (passes(listing, thread.identity->name())) rows.push_back({&interval, &thread, nullptr});
  }
  sort_rows(rows, listing);
  return listing.fold_pools ? fold(rows, listing) : rows;
}

Table thread_table(std::vector<ThreadRow> rows, std::optional<size_t> limit) {
  return cut_table("thread", thread_fields(), std::move(rows), limit);
}

Table interval_table(const Interval& interval) {
  using In = const Interval*;
  static const Fields<In> fields{
      {{"time_ns", "time"}, [](In in) { return time_cell(in->end_ns, *in->process); }},
      {{"pid", "JVM"}, [](In in) { return pid_cell(in->pid); }},
      {{"interval_ns", ""}, [](In in) { return Nanoseconds{in->length_ns}; }},
      {{"threads", "threads"}, [](In in) { return std::ssize(in->threads); }},
      {{"cpu_ns", "CPU"}, [](In in) { return Share{in->total.states.cpu(), in->length_ns}; }},
      pool_field("heap.used_bytes", "heap", MemoryPool::HEAP, true),
      pool_field("heap.committed_bytes", "", MemoryPool::HEAP, false),
      {{"heap.max_bytes", "limit"},
       [](In in) { return cell_if<Bytes>(in->gauges.has_heap_max_bytes(), in->gauges.heap_max_bytes()); }},
      pool_field("eden.used_bytes", "", MemoryPool::EDEN, true),
      pool_field("eden.committed_bytes", "", MemoryPool::EDEN, false),
      pool_field("survivor.used_bytes", "", MemoryPool::SURVIVOR, true),
      pool_field("survivor.committed_bytes", "", MemoryPool::SURVIVOR, false),
      pool_field("old.used_bytes", "", MemoryPool::OLD, true),
      pool_field("old.committed_bytes", "", MemoryPool::OLD, false),
      pool_field("metaspace.used_bytes", "", MemoryPool::METASPACE, true),
      pool_field("metaspace.committed_bytes", "", MemoryPool::METASPACE, false),
      pool_field("code_cache.used_bytes", "", MemoryPool::CODE_CACHE, true),
      pool_field("code_cache.committed_bytes", "", MemoryPool::CODE_CACHE, false),
      {{"classes_loaded", ""},
       [](In in) { return cell_if<int64_t>(in->gauges.has_classes_loaded(), in->gauges.classes_loaded()); }},
      {{"classes_unloaded", ""},
       [](In in) { return cell_if<int64_t>(in->gauges.has_classes_unloaded(), in->gauges.classes_unloaded()); }},
      {{"resident_bytes", ""},
       [](In in) { return cell_if<Bytes>(in->gauges.has_resident_bytes(), in->gauges.resident_bytes()); }},
      {{"allocated_bytes", "allocating"},
       [](In in) {
         return in->total.allocated_bytes ? Cell(BytesIn{*in->total.allocated_bytes, in->length_ns}) : Cell();
       }},
      {{"pauses", "pauses"}, [](In in) { return cell_if<int64_t>(sees_pauses(in), in->pauses); }},
      {{"stopped_ns", "stopped"}, [](In in) { return cell_if<Nanoseconds>(sees_pauses(in), in->stopped_ns); }},
  };
  return {"interval", Layout::line, fields, std::vector{&interval}};
}

Table pool_summary(int32_t pid, const analysis::PoolTotals& totals, const ThreadListing& listing) {
  static const Fields<ThreadRow> fields = [] {
    Fields<ThreadRow> kept;
    std::ranges::copy_if(thread_fields(), std::back_inserter(kept), [](const Field<ThreadRow>& field) {
      const std::string_view key = field.column.key;
      return key != "time_ns" && key != "tid" && key != "exited" && key != "virtual_thread";
    });
    return kept;
  }();

  // The whole run stands in for the interval, and lives as long as any of its pools.
  struct Run {
    Interval interval;
    std::vector<analysis::Pool> pools;
  };
  const auto run = std::make_shared<Run>();
  run->interval.pid = pid;
  run->interval.process = totals.process();
  run->interval.length_ns = totals.length_ns();
  run->pools = totals.pools();
  std::vector<ThreadRow> rows;
  for (const analysis::Pool& pool : run->pools) {
    if (passes(listing, pool.name)) rows.push_back({&run->interval, nullptr, {run, &pool}});
  }
  sort_rows(rows, listing);
  Table table = cut_table("pool_summary", fields, std::move(rows), listing.limit);
  table.title = fmt::format("JVM {} over {}, by pool", pid, format_duration(totals.length_ns()));
  return table;
}

}  // namespace jvmscope::view
