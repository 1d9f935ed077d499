#include "tests/support/planted_log.hpp"

#include <fmt/chrono.h>

#include "tests/support/scratch.hpp"
#include "userspace/import/gc_log_source.hpp"

namespace jvmscope::tests {
namespace {

constexpr int64_t young_capacity = 1 << 20;
constexpr int64_t old_capacity = 1 << 21;

std::tm date_of(const PlantedPause& pause) {
  constexpr std::time_t first_of_march_2024 = 1'709'251'200;
  return fmt::gmtime(first_of_march_2024 + pause.uptime_ms / 1000);
}

std::string iso_date(const PlantedPause& pause) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}", date_of(pause), pause.uptime_ms % 1000);
}

std::string decimal(int64_t thousandths) {
  return fmt::format("{}.{:03}", thousandths / 1000, thousandths % 1000);
}

std::string legacy(const PlantedPause& pause) {
  return fmt::format(
      "{0}+0000: {1}: [GC (Allocation Failure) {1}: [ParNew: {2}K->{3}K({4}K), {5}.{6:06}0 secs] {7}K->{8}K({9}K), "
      "{5}.{6:06}0 secs] [Times: user=0.02 sys=0.00, real=0.01 secs] \n",
      iso_date(pause), decimal(pause.uptime_ms), pause.young_before, pause.young_after, young_capacity,
      pause.duration_us / 1'000'000, pause.duration_us % 1'000'000, pause.young_before + pause.old_before,
      pause.young_after + pause.old_after, young_capacity + old_capacity);
}

std::string unified(const PlantedPause& pause) {
  return fmt::format(
      "[{0}s][info][gc,start    ] GC({1}) Pause Young (Allocation Failure)\n"
      "[{0}s][info][gc,heap     ] GC({1}) DefNew: {2}K->{3}K({4}K)\n"
      "[{0}s][info][gc,heap     ] GC({1}) Tenured: {5}K->{6}K({7}K)\n"
      "[{0}s][info][gc          ] GC({1}) Pause Young (Allocation Failure) {8}M->{9}M({10}M) {11}ms\n"
      "[{0}s][info][gc,cpu      ] GC({1}) User=0.02s Sys=0.00s Real=0.01s\n",
      decimal(pause.uptime_ms), pause.number, pause.young_before, pause.young_after, young_capacity, pause.old_before,
      pause.old_after, old_capacity, (pause.young_before + pause.old_before) / 1024,
      (pause.young_after + pause.old_after) / 1024, (young_capacity + old_capacity) / 1024, decimal(pause.duration_us));
}

std::string j9(const PlantedPause& pause) {
  const auto heap = [](int64_t young, int64_t old) {
    return fmt::format(R"(  <mem-info id="0" free="{0}" total="{1}" percent="50">
    <mem type="nursery" free="{2}" total="{3}" percent="50">
      <mem type="allocate" free="{2}" total="{4}" percent="50" />
      <mem type="survivor" free="0" total="{4}" percent="0" />
    </mem>
    <mem type="tenure" free="{5}" total="{6}" percent="50">
      <mem type="soa" free="{5}" total="{6}" percent="50" />
      <mem type="loa" free="0" total="0" percent="0" />
    </mem>
    <remembered-set count="12434" />
  </mem-info>)",
                       (young_capacity - young + old_capacity - old) << 10, (2 * young_capacity + old_capacity) << 10,
                       (young_capacity - young) << 10, 2 * young_capacity << 10, young_capacity << 10,
                       (old_capacity - old) << 10, old_capacity << 10);
  };
  return fmt::format(R"(<exclusive-start id="{0}" timestamp="{1}" intervalms="1000.000">
  <response-info timems="0.050" idlems="0.020" threads="2" lastid="0000000030018900" lastname="main" />
</exclusive-start>
<af-start id="0" totalBytesRequested="24" timestamp="{1}" intervalms="1000.000" />
<cycle-start id="0" type="scavenge" contextid="0" timestamp="{1}" intervalms="1000.000" />
<gc-start id="0" type="scavenge" contextid="0" timestamp="{1}">
{3}
</gc-start>
<gc-op id="0" type="scavenge" timems="{2}" contextid="0" timestamp="{1}">
  <scavenger-info tenureage="10" tiltratio="50" />
  <memory-copied type="nursery" objects="1000" bytes="{5}" bytesdiscarded="0" />
  <memory-copied type="tenure" objects="1000" bytes="{6}" bytesdiscarded="0" />
</gc-op>
<gc-end id="0" type="scavenge" contextid="0" durationms="{2}" usertimems="20.000" systemtimems="0.000" timestamp="{1}">
{4}
</gc-end>
<cycle-end id="0" type="scavenge" contextid="0" timestamp="{1}" />
<af-end id="0" timestamp="{1}" />
<exclusive-end id="0" timestamp="{1}" durationms="{2}" />

)",
                     pause.number * 12 + 2, iso_date(pause), decimal(pause.duration_us),
                     heap(pause.young_before, pause.old_before), heap(pause.young_after, pause.old_after),
                     pause.young_after << 10, (pause.old_after - pause.old_before) * 1024);
}

std::string old_j9(const PlantedPause& pause) {
  const auto heap = [](int64_t young, int64_t old) {
    return fmt::format(R"(  <nursery freebytes="{}" totalbytes="{}" percent="50" />
  <tenured freebytes="{}" totalbytes="{}" percent="50" >
  </tenured>)",
                       (young_capacity - young) << 10, young_capacity << 10, (old_capacity - old) << 10,
                       old_capacity << 10);
  };
  return fmt::format(R"(<af type="nursery" id="{0}" timestamp="{1:%b %d %H:%M:%S %Y}" intervalms="1000.000">
  <time exclusiveaccessms="0.018" />
{3}
  <gc type="scavenger" id="{0}" totalid="{0}" intervalms="1000.000">
    <tenured objectcount="1000" bytes="{5}" />
    <time totalms="0.001" />
  </gc>
{4}
  <time totalms="{2}" />
</af>

)",
                     pause.number + 1, date_of(pause), decimal(pause.duration_us),
                     heap(pause.young_before, pause.old_before), heap(pause.young_after, pause.old_after),
                     (pause.old_after - pause.old_before) * 1024);
}

}  // namespace

std::vector<PlantedPause> steady_pauses(int64_t count, int64_t first) {
  std::vector<PlantedPause> pauses;
  for (int64_t number = first; number < first + count; ++number)
    pauses.push_back({number, (number + 1) * 1000, (number + 1) * 1000});
  return pauses;
}

std::string write_log(LogFamily family, std::span<const PlantedPause> pauses) {
  constexpr std::array writers{legacy, unified, j9, old_j9};
  std::string log;
  for (const PlantedPause& pause : pauses) log += writers.at(static_cast<size_t>(family))(pause);
  return log;
}

std::vector<records::Pause> Imported::gc_pauses() const {
  std::vector<records::Pause> pauses;
  for (const records::Record& record : records) {
    if (record.pause().has_collection()) pauses.push_back(record.pause());
  }
  return pauses;
}

std::vector<int64_t> Imported::durations_us() const {
  std::vector<int64_t> durations;
  for (const records::Pause& pause : gc_pauses()) durations.push_back(pause.collection().gc_ns() / 1000);
  return durations;
}

std::vector<records::ConcurrentPhase> Imported::phases() const {
  std::vector<records::ConcurrentPhase> phases;
  for (const records::Record& record : records) {
    if (record.has_concurrent()) phases.push_back(record.concurrent());
  }
  return phases;
}

records::Loss Imported::loss() const {
  const auto found = std::ranges::find_if(records, &records::Record::has_loss);
  return found == records.end() ? records::Loss() : found->loss();
}

Imported import_files(const std::vector<std::string>& paths) {
  Imported imported;
  const auto outcome = [&]() -> Result<> {
    const auto source = TRY(import::open_gc_logs(paths));
    const records::Sink sink = [&](const records::Record& record) {
      imported.records.push_back(record);
      imported.statistics.add(record);
    };
    while (TRY(source->read(sink))) {
    }
    return {};
  }();
  if (!outcome) imported.error = outcome.error().message;
  imported.statistics.finish();
  return imported;
}

Imported import_text(std::string_view log) {
  const Scratch scratch;
  return import_files({scratch.write("gc.log", log)});
}

}  // namespace jvmscope::tests
