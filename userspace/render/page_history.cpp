// The parts of a page's JSON that run along its time axis. Times are in microseconds, and those in a pause in
// nanoseconds.
#include <ranges>

#include "userspace/render/page_json.hpp"
#include "userspace/view/common_columns.hpp"
#include "userspace/view/pause_waterfall.hpp"
#include "userspace/view/phrases.hpp"
#include "userspace/view/verdict_text.hpp"

namespace jvmscope::render {
namespace {

using analysis::JvmHistory;
using analysis::PauseHistory;

/// Each amount is divided by its scale.
template <size_t width>
void write_slots(PageJson& json, const analysis::TimeSlots<width>& slots, const std::array<double, width>& scales) {
  auto next = slots.cells().begin();
  json.objects(slots.spans(), [&](const auto& entry) {
    json.key("start").microseconds(entry.second.start_ns);
    json.key("end").microseconds(entry.second.end_ns);
    json.key("cells").array([&] {
      for (; next != slots.cells().end() && next->slot == entry.first; ++next) {
        json.number(next->key);
        for (size_t i = 0; i < width; ++i) json.number(next->amounts[i] / scales[i]);
      }
    });
  });
}

void write_threads(PageJson& json, const analysis::ThreadHistory& threads) {
  analysis::ThreadHistory::Slots::Amounts scales{};
  scales.fill(1000);
  scales.back() = 1;
  json.key("pools").objects(threads.labels.all(), [&](const auto& label) {
    json.key("name").text(label.name);
    json.key("kind").text(view::kind_name(label.kind));
  });
  write_slots(json.key("byPool"), threads.by_pool, scales);
  json.key("threads").objects(threads.rows, [&](const auto& row) {
    json.key("tid").number(row.tid);
    json.key("name").text(row.name);
    json.key("pool").number(row.pool);
    json.key("countsBytes").flag(row.counts_bytes);
  });
  write_slots(json.key("byThread"), threads.by_thread, scales);
}

void write_lane(PageJson& json, const records::PauseThread& lane, const records::Pause& pause, bool straggler) {
  json.object([&] {
    json.key("name").text(lane.identity().name());
    if (straggler) json.key("straggler").flag(true);
    json.key("start").number(lane.start_ns());
    json.key("stretches").each(lane.stretches(), [&](const records::Stretch& stretch) {
      json.array([&] {
        json.number(stretch.activity());
        json.number(stretch.ns());
        if (const std::string detail = view::stretch_detail(stretch, pause); !detail.empty()) json.text(detail);
      });
    });
  });
}

void write_phases(PageJson& json, const records::Pause& pause) {
  const int64_t least_ns = analysis::stop_time(pause).value_or(Duration()).count() / 200;
  const auto write = [&](std::string_view name, int depth, std::optional<int64_t> start_ns, int64_t ns) {
    json.object([&] {
      json.key("name").text(name);
      json.key("depth").number(depth);
      if (start_ns) json.key("start").number(*start_ns);
      json.key("length").number(ns);
    });
  };
  json.array([&] {
    if (pause.has_reach_ns()) write("Reaching the safepoint", 0, 0, pause.reach_ns());
    for (const records::Phase& phase : pause.phases()) {
      if (phase.has_start_ns() && phase.total_ns() >= least_ns)
        write(phase.name(), phase.depth(), phase.start_ns(), phase.total_ns());
    }
    for (const records::GcStep& step : pause.collection().steps())
      write(step.name(), 0, std::nullopt, step.duration_ns());
  });
}

void write_detail(PageJson& json, const PauseHistory::Detail& detail, const records::Process& process) {
  const records::Pause& pause = detail.record.pause();
  const records::Collection& collection = pause.collection();
  json.key("facts").array([&] {
    const auto fact = [&](bool known, std::string_view name, const std::string& value) {
      if (known) json.texts(std::array<std::string_view, 2>{name, value});
    };
    fact(!pause.operation().empty(), "operation", pause.operation());
    fact(pause.has_requester(), "asked for by", pause.requester().name());
    fact(collection.has_gc_ns() && pause.has_total_ns(), "as the GC log times it",
         view::format_duration(collection.gc_ns()));
    fact(collection.before().has_heap() && collection.after().has_heap(), "heap",
         view::format_bytes(collection.before().heap()) + " → " + view::format_bytes(collection.after().heap()));
    fact(collection.cpu().has_user_ns(), "user time", view::format_duration(collection.cpu().user_ns()));
    fact(collection.cpu().has_system_ns(), "system time", view::format_duration(collection.cpu().system_ns()));
    fact(pause.line() > 0, "line of the log", std::to_string(pause.line()));
    fact(pause.unfinished(), "unfinished", "it outlasted the capture");
  });
  write_phases(json.key("phases"), pause);
  json.key("lanes").array([&] {
    if (pause.has_straggler()) write_lane(json, pause.straggler().thread(), pause, true);
    for (const records::PauseThread& lane : pause.threads()) write_lane(json, lane, pause, false);
  });
  if (!detail.explanation) return;
  const view::VerdictText words = view::put_in_words(detail.record, process, *detail.explanation);
  json.key("evidence").text(view::sentence(words.evidence));
  json.key("advice").text(view::sentence(words.advice));
  json.key("account").texts(view::describe_pause(pause, detail.explanation->account));
}

void write_pauses(PageJson& json, const PauseHistory& pauses, const records::Process& process) {
  json.key("pauseKinds").objects(pauses.kinds, [&](const PauseHistory::Kind& kind) {
    json.key("name").text(view::kind_text(kind.name, kind.cause));
    json.key("isGc").flag(kind.is_gc);
    if (kind.verdict) json.key("verdict").text(name_of(*kind.verdict));
  });
  json.key("pauses").each(pauses.entries, [&](const PauseHistory::Entry& entry) {
    json.array([&] {
      json.number(entry.number);
      json.microseconds(entry.end_ns);
      json.number(entry.length_ns);
      json.number(entry.kind);
      if (entry.count == 1) return;
      json.number(entry.count);
      json.number(entry.total_ns);
    });
  });
  json.key("pauseDetails").object([&] {
    for (const PauseHistory::Detail& detail : pauses.details | std::views::values) {
      json.key(std::to_string(detail.number)).object([&] { write_detail(json, detail, process); });
    }
  });
}

}  // namespace

void write_flames(PageJson& json, const analysis::Flames& flames) {
  constexpr std::array units{"time", "bytes", "events"};
  json.key("names").each(flames.frames, [&](const auto& frame) { json.text(frame.name); });
  json.key("kinds").each(flames.frames, [&](const auto& frame) { json.number(frame.kind); });
  json.key("callers").each(flames.calls, [&](const auto& call) { json.number(call.caller); });
  json.key("frames").each(flames.calls, [&](const auto& call) { json.number(call.frame); });
  json.key("events").objects(flames.events, [&](const auto& entry) {
    const auto& [name, event] = entry;
    json.key("name").text(name);
    json.key("unit").text(units.at(static_cast<size_t>(event.unit)));
    write_slots(json.key("samples"), event.samples,
                {event.unit == analysis::Profile::Unit::nanoseconds ? 1000.0 : 1, 1});
  });
}

void write_history(PageJson& json, const JvmHistory& history) {
  constexpr std::array clocks{"date", "uptime", "none"};
  constexpr std::array<std::string_view, JvmHistory::gauge_count> gauges{
      "heapUsed",  "heapAfterGc", "heapCommitted", "resident",
      "metaspace", "codeCache",   "classesLoaded", "classesUnloaded"};
  const analysis::ClockTime& origin = history.clock.origin();
  json.key("clock").object([&] {
    json.key("kind").text(
        clocks.at(records::Process::Clock_IsValid(origin.clock) ? origin.clock : records::Process::NONE));
    json.key("origin").microseconds(origin.ns);
    json.key("utcOffsetSeconds").number(origin.utc_offset_s);
  });
  json.key("length").microseconds(history.clock.now_ns());
  json.key("seesPauses")
      .flag(history.process.jvm().tier() != records::Jvm::NO_PAUSES && !history.statistics.pauses_are_missing());
  json.key("gauges").object([&] {
    for (size_t gauge = 0; gauge < gauges.size(); ++gauge) {
      json.key(gauges[gauge]).each(history.gauges[gauge].points(), [&](const analysis::Curve::Point& point) {
        json.microseconds(point.time_ns);
        json.number(point.value);
      });
    }
  });
  json.key("counters").each(history.process.counters(), [&](const records::Counter& counter) {
    json.text(counter.name());
  });
  write_slots(json.key("flows"), history.flows, {1, 1000});
  write_threads(json, history.threads);
  write_pauses(json, history.pauses, history.process);
  json.key("flames").object([&] { write_flames(json, history.flames); });
}

}  // namespace jvmscope::render
