#include "userspace/view/trace.hpp"

#include <fmt/core.h>

#include "userspace/view/common_columns.hpp"
#include "userspace/view/pause_tables.hpp"
#include "userspace/view/pause_waterfall.hpp"
#include "userspace/view/units.hpp"
#include "userspace/view/verdict_text.hpp"

namespace jvmscope::view {

using records::Stretch;

JvmTrace::Track JvmTrace::track(Track parent, const std::string& name, Content content) {
  Track& known = tracks_[{parent, name}];
  if (known == 0) writer_.describe(known = writer_.new_track(), parent, name, content);
  return known;
}

JvmTrace::Thread& JvmTrace::thread(const records::ThreadIdentity& identity) {
  Thread& known = threads_[identity.tid()];
  if (known.track != 0 && known.name == identity.name()) return known;
  if (known.track == 0) known.track = writer_.new_track();
  writer_.describe_thread(known.track, pid_, identity.tid(), known.name = identity.name());
  return known;
}

// A log's rounding can make neighbours overlap, which a track cannot hold.
void JvmTrace::slice(Track on, int64_t start_ns, int64_t end_ns, std::string_view name,
                     const TraceWriter::Notes& notes) {
  int64_t& last_ns = ends_[on];
  writer_.begin(on, last_ns = std::max(start_ns, last_ns), name, notes);
  writer_.end(on, last_ns = std::max(end_ns, last_ns));
}

void JvmTrace::count(Track on, int64_t time_ns, double value) {
  const auto [last, is_new] = values_.try_emplace(on, value);
  if (is_new || std::exchange(last->second, value) != value) writer_.count(on, std::max<int64_t>(time_ns, 0), value);
}

void JvmTrace::add(const records::Record& record) {
  const int64_t elapsed_ns = clock_.place(record);
  const int64_t now_ns = clock_.origin().ns + elapsed_ns;
  if (record.has_description()) {
    const std::string& main = record.description().jvm().main();
    if (pid_ == 0 || main != process_.jvm().main()) {
      writer_.describe_process(process_track_, record.process().pid(), main.empty() ? "JVM" : main);
    }
    pid_ = record.process().pid();
    process_ = record.description();
  } else if (record.has_pause()) {
    add_pause(now_ns, record);
  } else if (record.has_sample()) {
    add_gauges(now_ns, record.sample());
  } else if (const records::ConcurrentPhase& phase = record.concurrent(); phase.has_duration_ns()) {
    // Phases lie inside one another and come as they end, so each kind has a track.
    slice(track(track(process_track_, "Concurrent phases"), phase.name()), now_ns - phase.duration_ns(), now_ns,
          phase.name());
  } else if (const records::AllocationStall& stall = record.stall(); record.has_stall()) {
    const Track parent = stall.thread().tid() != 0 ? thread(stall.thread()).track : process_track_;
    slice(track(parent, "Allocation stalls"), now_ns - stall.duration_ns(), now_ns, "Allocation stall");
  }
  if (const auto interval = activity_.add(record)) add_interval(*interval);
}

void JvmTrace::add_pause(int64_t end_ns, const records::Record& record) {
  const records::Pause& pause = record.pause();
  const records::Collection& collection = pause.collection();
  const int64_t start_ns = end_ns - std::max<int64_t>(GcEvent{&record, &process_}.length_ns(), 0);
  TraceWriter::Notes notes;
  if (!pause.operation().empty()) notes.emplace_back("operation", pause.operation());
  if (const auto explanation = analysis::explain(record, process_)) {
    VerdictText words = put_in_words(record, process_, *explanation);
    notes.emplace_back("verdict", name_of(explanation->verdict));
    notes.emplace_back("evidence", std::move(words.evidence));
    if (!words.advice.empty()) notes.emplace_back("advice", std::move(words.advice));
  }
  slice(track(process_track_, "Pauses"), start_ns, end_ns, pause_title(pause), notes);
  add_phases(start_ns, end_ns, pause);

  for (const records::PauseThread& lane : pause.threads()) add_lane(start_ns, lane, pause);
  if (pause.has_straggler()) add_lane(start_ns, pause.straggler().thread(), pause);
  for (const auto& [time_ns, heap] :
       {std::pair(start_ns, &collection.before()), std::pair(end_ns, &collection.after())}) {
    if (heap->has_heap())
      count(track(process_track_, "Heap used", Content::bytes), time_ns, static_cast<double>(heap->heap()));
  }
}

void JvmTrace::add_phases(int64_t start_ns, int64_t end_ns, const records::Pause& pause) {
  if (!pause.has_reach_ns() && pause.phases().empty()) return;
  const Track on = track(process_track_, "Phases");
  if (pause.has_reach_ns()) slice(on, start_ns, start_ns + pause.reach_ns(), "Reaching the safepoint");
  int64_t& now_ns = ends_[on];
  std::vector<int64_t> open_ends;
  const auto close_to = [&](size_t depth) {
    for (; open_ends.size() > depth; open_ends.pop_back()) writer_.end(on, now_ns = std::max(now_ns, open_ends.back()));
  };
  for (const records::Phase& phase : pause.phases()) {
    if (!phase.has_start_ns()) continue;
    close_to(std::max(phase.depth(), 0));
    const int64_t limit_ns = open_ends.empty() ? end_ns : open_ends.back();
    writer_.begin(on, now_ns = std::max(now_ns, std::min(start_ns + phase.start_ns(), limit_ns)), phase.name(), {});
    open_ends.push_back(std::min(start_ns + phase.start_ns() + phase.total_ns(), limit_ns));
  }
  close_to(0);
}

void JvmTrace::add_lane(int64_t start_ns, const records::PauseThread& lane, const records::Pause& pause) {
  const Track on = track(thread(lane.identity()).track, "In pauses");
  int64_t now_ns = start_ns + lane.start_ns();
  for (const Stretch& stretch : lane.stretches()) {
    const int64_t from_ns = std::exchange(now_ns, now_ns + stretch.ns());
    if (stretch.activity() == Stretch::IDLE) continue;
    const std::string detail = stretch_detail(stretch, pause);
    slice(on, from_ns, now_ns, activity_name(stretch.activity()),
          detail.empty() ? TraceWriter::Notes() : TraceWriter::Notes{{"detail", detail}});
  }
}

void JvmTrace::add_gauges(int64_t time_ns, const records::ProcessSample& sample) {
  constexpr std::array names{"Heap used", "Eden", "Survivor spaces", "Old generation", "Metaspace", "Code cache"};
  for (const records::MemoryPool& pool : sample.pools()) {
    if (!records::MemoryPool::Kind_IsValid(pool.kind())) continue;
    count(track(process_track_, names.at(pool.kind()), Content::bytes), time_ns,
          static_cast<double>(pool.used_bytes()));
  }
  if (sample.has_resident_bytes())
    count(track(process_track_, "Resident memory", Content::bytes), time_ns,
          static_cast<double>(sample.resident_bytes()));
}

// Outside pauses, states are known as sums over an interval, and not by when each began.
void JvmTrace::add_interval(const analysis::Interval& interval) {
  const int64_t start_ns = interval.end_ns - interval.length_ns;
  std::vector<records::StateTimes> by_pool(pools_.all().size());
  for (const analysis::ThreadInterval& row : interval.threads) {
    const records::StateTimes& states = row.work.states;
    const size_t pool = pools_.index_of(*row.identity);
    by_pool.resize(pools_.all().size());
    by_pool[pool] += states;

    Thread& known = thread(*row.identity);
    const size_t state = std::ranges::max_element(states) - states.begin();
    if (state != known.state) close_stretch(known);
    const int64_t lived_ns = std::min(states.total(), interval.length_ns);
    if (known.work.states.total() == 0) known.start_ns = row.exited ? start_ns : interval.end_ns - lived_ns;
    known.state = state;
    known.end_ns = row.exited ? start_ns + lived_ns : interval.end_ns;
    known.work += row.work;
    if (row.exited) close_stretch(threads_.extract(row.identity->tid()).mapped());
  }

  const auto per_ns = [&](int64_t amount) {
    return static_cast<double>(amount) / static_cast<double>(interval.length_ns);
  };
  for (size_t pool = 0; pool < by_pool.size(); ++pool) {
    const Track group = track(track(process_track_, "Threads in each state"), pools_.all()[pool].name);
    for (size_t state = 0; state < by_pool[pool].size(); ++state) {
      const std::string name(state_name(static_cast<records::Microstate>(state)));
      if (by_pool[pool][state] == 0 && !tracks_.contains({group, name})) continue;
      count(track(group, name, Content::numbers), start_ns, per_ns(by_pool[pool][state]));
    }
  }
  if (const auto bytes = interval.total.allocated_bytes) {
    count(track(process_track_, "Allocated a second", Content::bytes), start_ns, per_ns(*bytes) * 1e9);
  }
}

void JvmTrace::close_stretch(Thread& thread) {
  const analysis::Work work = std::exchange(thread.work, {});
  if (work.states.total() == 0) return;
  TraceWriter::Notes notes;
  for (size_t state = 0; state < work.states.size(); ++state) {
    if (work.states[state] > 0)
      notes.emplace_back(state_name(static_cast<records::Microstate>(state)), format_duration(work.states[state]));
  }
  if (work.allocated_bytes) notes.emplace_back("allocated", format_bytes(*work.allocated_bytes));
  slice(thread.track, thread.start_ns, thread.end_ns,
        fmt::format("mostly {}", state_name(static_cast<records::Microstate>(thread.state))), notes);
}

void JvmTrace::finish() {
  for (auto& [tid, known] : threads_) close_stretch(known);
}

}  // namespace jvmscope::view
