#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "tests/support/planted_log.hpp"
#include "tests/support/property.hpp"
#include "userspace/records/release.hpp"

namespace jvmscope::tests {
namespace {

using records::Collection;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kilobyte = 1024;
constexpr int64_t megabyte = 1024 * kilobyte;

records::Pause only_pause(std::string_view log) {
  const Imported imported = import_text(log);
  EXPECT_EQ(imported.loss().first(), "");
  EXPECT_EQ(imported.gc_pauses().size(), 1) << imported.error;
  return imported.gc_pauses().at(0);
}

TEST(PublicLogs, GiveTheirExpectedCountTotalAndMaximum) {
  const std::string folder = JVMSCOPE_SOURCES "/../shared/gclogs/";
  std::ifstream table(folder + "EXPECTED.tsv");
  if (!table) GTEST_SKIP() << "the public GC logs are not part of the project, and are not at " << folder;
  std::string line;
  std::getline(table, line);
  int logs = 0;
  for (; std::getline(table, line); ++logs) {
    std::string name;
    int64_t count = 0;
    double total_s = 0;
    double max_s = 0;
    std::istringstream(line) >> name >> count >> total_s >> max_s;
    const Imported imported = import_files({folder + name});
    const analysis::Distribution pauses = imported.statistics.pauses.collections.sum();
    EXPECT_EQ(pauses.count(), count) << name << imported.error;
    EXPECT_NEAR(std::chrono::duration<double>(pauses.total()).count(), total_s, 1e-6) << name;
    EXPECT_NEAR(std::chrono::duration<double>(pauses.max()).count(), max_s, 1e-6) << name;
    EXPECT_LE(imported.loss().count(), name.find("truncated") != std::string::npos ? 1 : 0) << imported.loss().first();
  }
  EXPECT_GT(logs, 0);
}

TEST(EveryFamily, GivesBackThePausesAndSizesThatWereWritten) {
  EXPECT_PROPERTY([] {
    std::vector<PlantedPause> planted = steady_pauses(*rc::gen::inRange(1, 30));
    for (PlantedPause& pause : planted) {
      pause.duration_us = *rc::gen::resize(100, rc::gen::inRange(0, 1 << *rc::gen::inRange(1, 27)));
      pause.young_before = *rc::gen::inRange(1, 1 << 20);
      pause.old_after = pause.old_before + *rc::gen::inRange(0, 1 << 20);
    }
    const auto pauses = import_text(write_log(*rc::gen::elementOf(log_families), planted)).gc_pauses();
    RC_ASSERT(pauses.size() == planted.size());
    for (size_t i = 0; i < planted.size(); ++i) {
      const Collection& collection = pauses[i].collection();
      RC_ASSERT(collection.scope() == Collection::YOUNG);
      RC_ASSERT(collection.gc_ns() == planted[i].duration_us * 1000);
      RC_ASSERT(collection.before().young() == planted[i].young_before * kilobyte);
      RC_ASSERT(collection.after().old() == planted[i].old_after * kilobyte);
      RC_ASSERT(collection.after().heap() == (planted[i].young_after + planted[i].old_after) * kilobyte);
    }
  });
}

TEST(EveryFamily, KeepsItsRecordsInOrderAndValidWhateverBytesAreChanged) {
  EXPECT_PROPERTY([] {
    std::string log = write_log(*rc::gen::elementOf(log_families), steady_pauses(8));
    for (int change = *rc::gen::inRange(1, 20); change > 0; --change) {
      const auto text = *rc::gen::element<std::string>("[", "]", "(", ")", ">", "<", "\"", "\n", "\xFF", "\x1B",
                                                       "99999999999999999999", "");
      log.replace(*rc::gen::resize(100, rc::gen::inRange<size_t>(0, log.size())), *rc::gen::inRange(0, 9), text);
    }
    int64_t time_ns = INT64_MIN;
    for (const records::Record& record : import_text(log).records) {
      RC_ASSERT(record.time_ns() >= time_ns);
      time_ns = record.has_end() ? INT64_MIN : record.time_ns();
      RC_ASSERT(record.pause().collection().gc_ns() >= 0);
      const std::string text =
          record.pause().collection().name() + record.pause().collection().cause() + record.loss().first();
      RC_ASSERT(std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }));
    }
  });
}

TEST(LegacyLog, CountsAYoungCollectionThatTurnsFullOnceDespiteAConcurrentLineInsideIt) {
  const Imported imported = import_text(
      "10.0: [GC 10.0: [ParNew (promotion failed): 900K->950K(1000K), 0.1 secs]10.1: [CMS10.2: [CMS-concurrent-mark: "
      "0.4/0.5 secs] [Times: user=0.70 sys=0.10, real=0.50 secs] \n"
      " (concurrent mode failure): 3100K->1000K(4000K), 0.8 secs] 3900K->1000K(5000K), [CMS Perm : 70K->60K(99K)], "
      "0.95 "
      "secs] [Times: user=1.00 sys=0.00, real=0.95 secs]\n");
  ASSERT_THAT(imported.durations_us(), ElementsAre(950'000));
  const Collection collection = imported.gc_pauses()[0].collection();
  EXPECT_EQ(collection.scope(), Collection::FULL);
  EXPECT_EQ(collection.failure(), records::PROMOTION_FAILURE);
  EXPECT_EQ(collection.before().old(), 3000 * kilobyte);
  EXPECT_EQ(collection.after().young(), 0);
  EXPECT_EQ(collection.after().permanent(), 60 * kilobyte);
  EXPECT_EQ(collection.cpu().user_ns(), 1'000'000'000);
  const records::ConcurrentPhase phase = imported.phases().at(0);
  EXPECT_EQ(phase.name(), "Concurrent Mark");
  EXPECT_EQ(phase.active_ns(), 400'000'000);
  EXPECT_EQ(phase.duration_ns(), 500'000'000);
  EXPECT_EQ(phase.cpu_ns(), 800'000'000);
}

TEST(LegacyLog, ReadsTheTenuringTableAndTheStoppedTimeOfAPause) {
  const records::Pause pause = only_pause(
      "Application time: 0.5 seconds\n"
      "1.0: [GC (System.gc()) 1.0: [DefNew\nDesired survivor size 500 bytes, new threshold 3 (max 15)\n"
      "- age   1:  300 bytes,  300 total\n- age   3:  200 bytes,  500 total\n: 9K->1K(10K), 0.001 secs] 19K->12K(30K), "
      "0.002 secs]\n"
      "Total time for which application threads were stopped: 0.0030 seconds, Stopping threads took: 0.0007 seconds\n");
  EXPECT_EQ(pause.collection().cause(), "System.gc()");
  EXPECT_THAT(pause.collection().tenuring().age_bytes(), ElementsAre(300, 0, 200));
  EXPECT_EQ(pause.collection().tenuring().threshold(), 3);
  EXPECT_EQ(pause.collection().young_ns(), 1'000'000);
  EXPECT_EQ(pause.total_ns(), 3'000'000);
  EXPECT_EQ(pause.reach_ns(), 700'000);
  EXPECT_EQ(pause.running_ns(), 500'000'000);
}

TEST(LegacyLog, CountsARemarkWithAYoungCollectionInsideOnce) {
  const records::Pause pause = only_pause(
      "5.0: [GC (CMS Final Remark) [YG occupancy: 80 K (90 K)]5.0: [GC (CMS Final Remark) 5.0: [ParNew: 80K->8K(90K), "
      "0.01 "
      "secs] 180K->110K(300K), 0.02 secs] [Times: user=0.01 sys=0.00, real=0.02 secs] \n"
      "5.1: [Rescan (parallel) , 0.01 secs][1 CMS-remark: 102K(210K)] 110K(300K), 0.05 secs]\n");
  EXPECT_EQ(pause.collection().name(), "Remark");
  EXPECT_EQ(pause.collection().gc_ns(), 50'000'000);
  EXPECT_EQ(pause.collection().before().young(), 80 * kilobyte);
}

TEST(LegacyLog, TakesG1sSizesFromTheLinesAfterThePause) {
  const Collection collection =
      only_pause(
          "2,5: [GC pause (G1 Humongous Allocation) (young) (initial-mark) (to-space exhausted), 0,25 secs]\n"
          "   [Parallel Time: 1,0 ms, GC Workers: 2]\n      [GC Worker Start (ms): Min: 2500,1, Avg: 2500,2]\n"
          "   [Eden: 10,0M(10,0M)->0,0B(9216,0K) Survivors: 1024,0K->2048,0K Heap: 1,5G(2,0G)->1,0G(2,0G)]\n")
          .collection();
  EXPECT_EQ(collection.name(), "Young (Concurrent Start)");
  EXPECT_EQ(collection.cause(), "G1 Humongous Allocation");
  EXPECT_EQ(collection.failure(), records::EVACUATION_FAILURE);
  EXPECT_EQ(collection.before().heap(), 1536 * megabyte);
  EXPECT_EQ(collection.after().young(), 2 * megabyte);
}

TEST(LegacyLog, DropsAConcurrentPhaseThatDoesNotEndOnItsLine) {
  EXPECT_THAT(
      import_text("1.0: [CMS-concurrent-mark: [Metaspace: 1K\n->1K(2K)], 0.1 secs]\n[GC 9K->1K(9K), 0.1 secs]\n")
          .phases(),
      testing::IsEmpty());
}

TEST(LegacyLog, KnowsTheOldestShapesOfARecord) {
  EXPECT_EQ(only_pause("[ParNew 900K->100K(2000K), 0.01 secs]\n").collection().before().heap(), 900 * kilobyte);
  EXPECT_EQ(only_pause("[GC-- [PSYoungGen: 9K->9K(9K)] 20K->29K(30K), 0.01 secs]\n").collection().failure(),
            records::PROMOTION_FAILURE);
  EXPECT_EQ(only_pause("[GC 900K(2000K), 0.01 secs]\n").collection().scope(), Collection::CYCLE_STEP);
  const Collection full = only_pause(
                              "[Full GC[pre compact, 0.001 secs]\n[marking phase[par mark, 0.002 secs], 0.003 secs]\n "
                              "9K->1K(9K), 0.01 secs]\n")
                              .collection();
  EXPECT_EQ(full.steps_size(), 3);
  EXPECT_EQ(full.gc_ns(), 10'000'000);
}

TEST(LegacyLog, KeepsNumericFlagsAndLeavesOutThoseThatHoldText) {
  const Imported imported = import_text(
      "OpenJDK 64-Bit Server VM (25.472-b08) for linux-amd64 JRE (Zulu 8.90.0.19-CA-linux64) (1.8.0_472-b08), built on "
      "Oct  4\n"
      "CommandLine flags: -XX:MaxHeapSize=4096 -XX:OnError=secret -XX:+UseG1GC \n0.1: [Full GC 9K->1K(9K), 0.01 "
      "secs]\n");
  const analysis::GcRun& run = imported.statistics.runs.at(0);
  EXPECT_EQ(records::release_of(run.jvm()), 8);
  EXPECT_EQ(run.jvm().collector(), "G1");
  EXPECT_EQ(run.max_heap(), 4096);
  EXPECT_EQ(run.jvm().flags_size(), 2);
}

TEST(UnifiedLog, GivesTheSameTimesWithAnyDecorators) {
  const auto interval_ms = [](std::string_view first, std::string_view second) {
    const Imported imported = import_text(fmt::format(
        "{}GC(1) Pause Full (System.gc()) 9M->1M(9M) 0.000ms\n{}GC(2) Pause Full (System.gc()) 9M->1M(9M) 1.000ms\n",
        first, second));
    EXPECT_THAT(imported.durations_us(), ElementsAre(0, 1000)) << first;
    return imported.statistics.elapsed.value_or(Duration()) / std::chrono::milliseconds(1);
  };
  EXPECT_EQ(interval_ms("[1.000s] ", "[3.500s] "), 2500);
  EXPECT_EQ(interval_ms("[1,000s][info][gc] ", "[3,500s][info][gc] "), 2500);
  EXPECT_EQ(interval_ms("[1000ms][host][12][13] ", "[3500ms][host][12][13] "), 2500);
  EXPECT_EQ(interval_ms("[1700000001000ms] ", "[1700000003500ms] "), 2500);
  EXPECT_EQ(interval_ms("[77001000000000ns][1000000000ns] ", "[77003500000000ns][3500000000ns] "), 2500);
  EXPECT_EQ(interval_ms("[2024-10-27T02:59:59.000+0200] ", "[2024-10-27T02:00:01.500+0100] "), 2500);
  EXPECT_EQ(interval_ms("[info][gc] ", "[info][gc] "), 0);
  EXPECT_EQ(interval_ms("", ""), 0);
}

TEST(UnifiedLog, CountsAFullCollectionInsideAYoungOneOnce) {
  const records::Pause pause = only_pause(
      "[1.0s] GC(4) Pause Young (Allocation Failure)\n[1.0s] GC(5) Pause Full (Allocation Failure)\n"
      "[1.1s] GC(5) Pause Full (Allocation Failure) 90M->30M(99M) 9.000ms\n"
      "[1.1s] GC(4) Pause Young (Allocation Failure) 90M->30M(99M) 9.500ms\n");
  EXPECT_EQ(pause.collection().scope(), Collection::FULL);
  EXPECT_EQ(pause.collection().gc_ns(), 9'500'000);
}

TEST(UnifiedLog, CountsTheStoppedTimeOfASafepointWithTwoCollectionsOnce) {
  const Imported imported = import_text(
      "[1.0s] GC(1) Pause Young (System.gc()) 9M->5M(9M) 2.000ms\n[1.1s] GC(2) Pause Full (System.gc()) 5M->1M(9M) "
      "7.000ms\n"
      "[1.1s] GC(0) Concurrent Mark 5.000ms\n"
      "[1.1s] Safepoint \"ParallelGCSystemGC\", Time since last: 9 ns, Reaching safepoint: 500000 ns, At safepoint: "
      "9500000 ns, Total: 10000000 ns\n"
      "[1.2s] Safepoint \"ThreadDump\", Time since last: 9 ns, Reaching safepoint: 1 ns, At safepoint: 2 ns, Total: 3 "
      "ns\n");
  const analysis::PauseStatistics& pauses = imported.statistics.pauses;
  EXPECT_THAT(imported.durations_us(), ElementsAre(2000, 7000));
  EXPECT_EQ(pauses.gc_stops.total(), std::chrono::milliseconds(10));
  EXPECT_EQ(pauses.safepoints.all().at(0).name, "ThreadDump");
  EXPECT_EQ(imported.gc_pauses()[1].operation(), "ParallelGCSystemGC");
}

TEST(UnifiedLog, InfersTheRegionSizeOfG1WhenTheHeaderIsRotatedAway) {
  const Collection collection =
      only_pause(
          "[9s] GC(7) Eden regions: 50->0(49)\n[9s] GC(7) Survivor regions: 7->8(8)\n[9s] GC(7) Old regions: 13->15\n"
          "[9s] GC(7) Humongous regions: 2->1\n[9s] GC(7) Pause Young (Mixed) (G1 Evacuation Pause) 280M->90M(400M) "
          "3.0ms\n")
          .collection();
  EXPECT_EQ(collection.scope(), Collection::MIXED);
  EXPECT_EQ(collection.before().young(), 57 * 4 * megabyte);
  EXPECT_EQ(collection.after().humongous(), 4 * megabyte);
}

TEST(UnifiedLog, OfZgcWithoutPausesSaysThatTheyAreMissing) {
  const Imported imported = import_text(
      "[1s][info][gc] GC(0) Garbage Collection (Warmup) 60M(62%)->22M(23%)\n[1s][info][gc] Allocation Stall (main (1)) "
      "2.500ms\n");
  EXPECT_EQ(imported.phases().at(0).cause(), "Warmup");
  EXPECT_EQ(imported.statistics.pauses.stalls.total(), std::chrono::microseconds(2500));
  EXPECT_TRUE(imported.statistics.pauses_are_missing());
}

TEST(J9Log, NamesAScavengeThatGoesOnToAGlobalCollectionAfterTheLast) {
  const records::Pause pause = only_pause(R"(<exclusive-start id="1" timestamp="2024-01-01T00:00:00.000">
<response-info timems="2.000" /></exclusive-start><af-start id="2" />
<gc-start id="3" type="scavenge"></gc-start><copy-failed type="tenure" objects="1" /><gc-end id="4" />
<gc-start id="5" type="global"></gc-start><gc-end id="6" />
<exclusive-end id="7" timestamp="2024-01-01T00:00:00.100" durationms="100.000" />)");
  EXPECT_EQ(pause.collection().scope(), Collection::FULL);
  EXPECT_EQ(pause.collection().failure(), records::PROMOTION_FAILURE);
  EXPECT_EQ(pause.total_ns(), 102'000'000);
}

TEST(AnyLog, CountsTheGcLinesThatItDoesNotUnderstandAndShowsTheFirst) {
  const Imported imported = import_text(
      "[1s] GC(0) Pause Young 9M->1M(9M) 1.0ms\nthe application says [hello]\n"
      "[2s] GC(1) Pause Young 9X->1M(9M) 1.0ms\n[3s] GC(2) Pause Young 9M->1M(9M) soon ms\n");
  EXPECT_EQ(imported.loss().count(), 2);
  EXPECT_THAT(imported.loss().first(), HasSubstr("gc.log:3: [2s] GC(1) Pause Young 9X"));
}

}  // namespace
}  // namespace jvmscope::tests
