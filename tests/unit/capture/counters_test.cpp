// The table of events, scaling, the sharing out of a pause's counts, and when dirty cards are counted.
#include <gmock/gmock.h>

#include "tests/support/jdk.hpp"
#include "tests/support/scratch.hpp"
#include "userspace/capture/cards/count_schedule.hpp"
#include "userspace/capture/counters/event_table.hpp"
#include "userspace/capture/counters/memory_controllers.hpp"
#include "userspace/capture/counters/pause_counts.hpp"
#include "userspace/capture/sampling/perf_events.hpp"
#include "userspace/render/text_printer.hpp"
#include "userspace/view/counter_columns.hpp"

namespace jvmscope::capture {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// Lets libpfm4 encode for CPUs other than this one. It looks once, as it is first used.
const int encodes_inactive = setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);

uint64_t code_of(std::string_view pmu, std::string_view measure) {
  const CpuEvents& cpu = *std::ranges::find(event_table(), pmu, &CpuEvents::pmu);
  return named_event(cpu.event(std::ranges::find(measures, measure) - measures.begin()), 0).value().config;
}

TEST(EventTable, EveryX86EntryEncodes) {
  int encoded = 0;
  for (const CpuEvents& cpu : event_table()) {
    for (size_t measure = 0; measure < measures.size(); ++measure) {
      if (cpu.pmu.starts_with("arm") || cpu.event(measure).empty()) continue;
      EXPECT_TRUE(named_event(cpu.event(measure), 0)) << cpu.event(measure);
      ++encoded;
    }
  }
  EXPECT_GE(encoded, 7 * measures.size());
}

TEST(EventTable, EachMeasureHasItsOwnEvent) {
  const std::map<std::string_view, std::array<uint64_t, measures.size()>> codes{
      {"skx", {0x3c, 0xc0, 0x412e, 0xe08, 0x1d3, 0x2d3, 0x151, 0xf824, 0xf32}},
      {"spr", {0x3c, 0xc0, 0x412e, 0xe12, 0x1d3, 0x2d3, 0x151, 0x12a, 0xf40}},
      {"amd64_fam17h_zen2", {0x76, 0xc0, 0x4843, 0xf045, 0x843, 0x4043, 0x5b43, 0x5b5a, 0x74b}},
      {"amd64_fam19h_zen3", {0x76, 0xc0, 0x4843, 0xf045, 0x843, 0x4043, 0x5f43, 0x5f5a, 0x74b}},
      {"amd64_fam19h_zen4", {0x76, 0xc0, 0x4843, 0xf045, 0x843, 0x4043, 0xdf43, 0xdf5a, 0x74b}},
  };
  for (const auto& [pmu, expected] : codes) {
    for (size_t i = 0; i < measures.size(); ++i)
      EXPECT_EQ(code_of(pmu, measures.at(i)), expected.at(i)) << pmu << ' ' << measures.at(i);
  }
}

TEST(EventTable, AListNamesMeasuresAndEvents) {
  const CpuEvents& cpu = event_table().front();
  const auto chosen =
      choose_counters({"default", "remote-dram=r4043", "skx::L1D:REPLACEMENT:c=1", "cycles"}, cpu).value();
  ASSERT_EQ(chosen.size(), default_measures + 1);
  EXPECT_EQ(chosen[5].event(), "r4043");
  EXPECT_EQ(chosen.back().name(), "skx::L1D:REPLACEMENT:c=1");
  EXPECT_THAT(choose_counters({"x=nonsense"}, cpu).error().message, HasSubstr("\"nonsense\""));
  EXPECT_THAT(choose_counters({"all", "r1", "r2", "r3", "r4"}, cpu).error().message, HasSubstr("at most 12"));
  EXPECT_NE(choose_counters({"remote-dram"}, event_table().back()).value().at(0).problem(), "");
}

std::string shown(const std::vector<records::Count>& counts) {
  records::Counters counters;
  for (const char* name : {"cycles", "instructions", "tlb-misses"}) counters.Add()->set_name(name);
  const records::CountList list{counts};
  return render::format_line(
      {"", view::Layout::line, view::counter_fields(counters), std::vector{view::Counted{list, 1000}}}, 0);
}

TEST(Multiplexing, CountsAreScaledAndTheirCoverageShown) {
  EXPECT_EQ(shown({{1000, 100, 100}, {1000, 100, 50}, {1, 100, 25}}), "IPC 2.00  TLB/KI 2.00  COVER 25.0%");
}

TEST(Multiplexing, ACounterThatNeverRanIsUnknownAndNotZero) {
  EXPECT_EQ(shown({{1000, 100, 100}, {500, 100, 100}, {0, 100, 0}}), "IPC 0.50  COVER 0%");
}

TEST(CounterColumns, ANameFromAFileCannotEscapeIntoATerminal) {
  records::Counters counters;
  counters.Add()->set_name("\x1b[2J,\"x");
  const view::Column& column = view::counter_fields(counters).back().column;
  EXPECT_EQ(column.heading, "__2J__x");
  EXPECT_EQ(column.key, "counts.__2J__x");
}

TEST(PauseCounts, APhaseGetsWhatEachThreadCountedWithinIt) {
  PauseCounts counts;
  const auto mark = [&](uint64_t serial, uint64_t time_ns, uint64_t value) {
    counts.add(
        {.origin = {EVENT_COUNTERS, 1, 1, 0, serial}, .time_ns = time_ns, .totals = {{value, time_ns, time_ns}}});
  };
  mark(1, 1000, 7000);
  mark(1, 1100, 7010);
  mark(1, 1300, 7030);
  mark(1, 1400, 7100);
  mark(2, 1200, 50);  // It runs past the end of the phase.
  mark(2, 1400, 250);

  records::Pause pause;
  pause.set_total_ns(400);
  for (const int tid : {1, 2}) pause.add_threads()->mutable_identity()->set_tid(tid);
  pause.add_phases()->set_start_ns(100);
  pause.mutable_phases(0)->set_total_ns(200);
  safepoint_event safepoint{};
  safepoint.begin_ns = 1000;
  const auto identify = [](const event_origin& origin, records::ThreadIdentity& identity) {
    identity.set_tid(static_cast<int32_t>(origin.serial));
    return true;
  };
  counts.write(safepoint, identify, pause);
  EXPECT_EQ(pause.threads(0).counts().values(0), 100);
  EXPECT_EQ(pause.threads(1).counts().values(0), 200);
  EXPECT_EQ(pause.phases(0).counts().values(0), 20 + 100);
}

// Two channels whose "reads" are the kernel's page faults (type 1, config 2) and whose "writes" never happen (9).
TEST(MemoryControllers, AreOpenedAsSysfsDescribesThem) {
  REQUIRE_ROOT();
  const tests::Scratch devices;
  EXPECT_FALSE(MemoryControllers::open(devices.path()).read());
  for (const std::string pmu : {"uncore_imc_0/", "uncore_imc_1/"}) {
    for (const char* folder : {"events", "format"}) std::filesystem::create_directories(devices / (pmu + folder));
    devices.write(pmu + "type", "1\n");
    devices.write(pmu + "cpumask", fmt::format("0-{}\n", sysconf(_SC_NPROCESSORS_ONLN) - 1));
    devices.write(pmu + "format/event", "config:0\n");
    devices.write(pmu + "format/umask", "config:1,3-7\n");
    devices.write(pmu + "events/cas_count_read", "event=0x0,umask=0x1\n");
    devices.write(pmu + "events/cas_count_write", "event=0x1,umask=0x2\n");
    for (const char* event : {"events/cas_count_read", "events/cas_count_write"}) {
      devices.write(pmu + event + ".scale", "6.103515625e-5\n");
      devices.write(pmu + event + ".unit", "MiB\n");
    }
  }
  const MemoryControllers controllers = MemoryControllers::open(devices.path());
  const std::vector<char> touched(64 << 20, 1);
  const records::MemoryTraffic traffic = controllers.read().value();
  EXPECT_GE(traffic.read_bytes(), 2 * 64 * 32);  // Even in huge pages.
  EXPECT_EQ(traffic.read_bytes() % 64, 0);
  EXPECT_EQ(traffic.written_bytes(), 0);

  devices.write("uncore_imc_1/type", "999999\n");
  EXPECT_FALSE(MemoryControllers::open(devices.path()).read());
}

/// The share of eden in use at each count of a minute, and the time that they took, for a JVM that collects steadily.
std::pair<std::vector<double>, Duration> counts_of_a_minute(Duration period, Duration cost) {
  CountSchedule schedule;
  std::vector<double> shares;
  for (Duration time = 1ms; time < 1min; time += schedule.rest(time)) {
    const double share = static_cast<double>((time % period).count()) / static_cast<double>(period.count());
    if (!schedule.is_due({time, time / period, share})) continue;
    shares.push_back(share);
    schedule.counted(cost, true);
    time += cost;
  }
  return {shares, cost * std::ssize(shares)};
}

TEST(CountSchedule, CountsLateAndLeavesMostPausesAlone) {
  for (const Duration period : {20ms, 130ms, 400ms, 900ms}) {
    const std::vector<double> shares = counts_of_a_minute(period, 100us).first;
    const auto late = std::ranges::count_if(shares, [](double share) { return share >= 0.7; });
    EXPECT_GE(late, 1min / period / 6) << period.count();
    EXPECT_LE(late, 1min / period * 2 / 5) << period.count();
  }
}

TEST(CountSchedule, TakesAHundredthOfACpuHoweverLargeTheTable) {
  EXPECT_LE(counts_of_a_minute(100ms, 30ms).second, 630ms);
  EXPECT_LE(counts_of_a_minute(1h, 30ms).second, 630ms);
}

TEST(CountSchedule, KeepsCountingAJvmThatDoesNotCollect) {
  EXPECT_GE(counts_of_a_minute(1h, 100us).first.size(), 100);
}

}  // namespace
}  // namespace jvmscope::capture
