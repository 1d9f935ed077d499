#include <gmock/gmock.h>

#include <numeric>

#include "tests/support/planted_log.hpp"
#include "tests/support/property.hpp"
#include "userspace/analysis/gc_sizing.hpp"

namespace jvmscope::analysis {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using tests::import_text;
using tests::LogFamily;

constexpr int64_t kilobyte = 1024;
constexpr int64_t megabyte = 1024 * kilobyte;

auto between(int64_t low, int64_t high) {
  return rc::gen::resize(100, rc::gen::inRange(low, high));
}

TEST(Distribution, GivesPercentilesJustAboveThoseOfTheSortedValues) {
  EXPECT_PROPERTY([] {
    auto values =
        *rc::gen::nonEmpty(rc::gen::container<std::vector<int64_t>>(between(0, int64_t{1} << *between(1, 45))));
    std::array<Distribution, 2> halves;
    for (size_t i = 0; i < values.size(); ++i) halves.at(i % 2).add(Duration(values[i]));
    halves[0].merge(halves[1]);
    std::ranges::sort(values);
    const auto percent = static_cast<int>(*between(1, 101));
    const int64_t exact = values[(values.size() * percent + 99) / 100 - 1];
    const int64_t given = halves[0].percentile(percent).count();
    RC_ASSERT(given >= exact);
    RC_ASSERT(given <= exact + exact / 128);
    RC_ASSERT(std::ranges::binary_search(values, given));
    RC_ASSERT(halves[0].total().count() == std::accumulate(values.begin(), values.end(), int64_t{0}));
    RC_ASSERT(halves[0].max().count() == values.back());
  });
}

TEST(WorstWindows, AgreeWithTryingEveryWindow) {
  EXPECT_PROPERTY([] {
    constexpr Duration tick = 50ms;
    WorstWindows windows;
    std::vector<int> paused_so_far{0};
    for (int64_t count = *between(1, 600); count > 0; --count) {
      paused_so_far.insert(paused_so_far.end(), *between(0, 12), paused_so_far.back());
      const int64_t length = *between(1, 8);
      for (int64_t i = 0; i < length; ++i) paused_so_far.push_back(paused_so_far.back() + 1);
      windows.add(tick * (std::ssize(paused_so_far) - 1), tick * length);
    }
    for (const WorstWindows::Window& window : windows.all()) {
      int most = 0;
      for (int64_t end = 0; end < std::ssize(paused_so_far); ++end) {
        most = std::max(most, paused_so_far[end] - paused_so_far[std::max<int64_t>(end - window.length / tick, 0)]);
      }
      RC_ASSERT(window.paused / tick == most);
    }
  });
}

template <class Shape>
std::optional<Growth> growth_of(Shape value_at) {
  Series series;
  for (int64_t second = 0; second < 1000; ++second) series.add(std::chrono::seconds(second), value_at(second));
  return series.growth();
}

TEST(Series, ShowsGrowthThroughNoiseAndNotInAWarmUpOrASawtooth) {
  EXPECT_NEAR(growth_of([](int64_t t) { return 100 * t + t * 7919 % 5000; }).value().per_second, 100, 5);
  EXPECT_FALSE(growth_of([](int64_t t) { return 100'000 + t * 7919 % 5000; }));
  EXPECT_FALSE(growth_of([](int64_t t) { return 100 * std::min<int64_t>(t, 400); }));
  EXPECT_FALSE(growth_of([](int64_t t) { return 1000 * std::min<int64_t>(t, 400) + 10 * t; }));
  EXPECT_FALSE(growth_of([](int64_t t) { return t % 300; }));
}

TEST(HeapFlow, CountsWhatWasAllocatedAndPromotedInEveryFamily) {
  std::vector<tests::PlantedPause> pauses = tests::steady_pauses(11, 5);
  for (tests::PlantedPause& pause : pauses) {
    pause.duration_us = 1000;
    pause.old_after = (pause.old_before = 4096 + 256 * pause.number) + 256;
  }
  for (const LogFamily family : tests::log_families) {
    const GcStatistics statistics = import_text(write_log(family, pauses)).statistics;
    // What was allocated before the first collection of a log that starts in mid-run is not known.
    EXPECT_EQ(statistics.allocated.bytes, 10 * (8192 - 512) * kilobyte);
    EXPECT_EQ(statistics.allocated.per_second(), (8192 - 512) * kilobyte);
    EXPECT_EQ(statistics.promoted.bytes, 11 * 256 * kilobyte);
  }
}

TEST(HeapFlow, IsNotMisledByASweepOrACleanupBetweenCollections) {
  const auto allocated = [](std::string_view log) { return import_text(log).statistics.allocated.bytes; };
  EXPECT_EQ(allocated("1.0: [GC 1.0: [ParNew: 90K->10K(99K), 0.1 secs] 590K->510K(999K), 0.1 secs]\n"
                      "1.5: [GC [1 CMS-initial-mark: 500K(900K)] 550K(999K), 0.1 secs]\n"
                      "2.0: [GC 2.0: [ParNew: 90K->10K(99K), 0.1 secs] 290K->210K(999K), 0.1 secs]\n"),
            80 * kilobyte);
  EXPECT_EQ(allocated("[1s] GC(1) Pause Young (Normal) (G1 Evacuation Pause) 90M->50M(99M) 1.0ms\n"
                      "[2s] GC(2) Pause Remark 60M->30M(99M) 1.0ms\n"
                      "[3s] GC(3) Pause Young (Normal) (G1 Evacuation Pause) 45M->20M(99M) 1.0ms\n"),
            25 * megabyte);
}

TEST(HeapFlow, LeavesUnknownWhatTheLogDoesNotTell) {
  const GcStatistics statistics =
      import_text("[GC 90K->10K(99K), 0.1 secs]\n[GC 90K->20K(99K), 0.1 secs]\n").statistics;
  EXPECT_EQ(statistics.allocated.bytes, 80 * kilobyte);
  EXPECT_FALSE(statistics.allocated.per_second());
  EXPECT_FALSE(statistics.promoted.bytes);
  EXPECT_FALSE(statistics.elapsed);
  EXPECT_FALSE(statistics.runs.at(0).heap.live.marks().level());
  EXPECT_THAT(judge({.max_overhead = 0.5}, statistics).error().message, HasSubstr("no time stamps"));
}

TEST(Gates, JudgeTheStoppedTimeWhereTheLogHasIt) {
  const std::string pause = "1.000: [GC 90K->10K(99K), 0.100 secs]\n";
  const GateVerdict by_gc = judge({.max_pause = 150ms}, import_text(pause).statistics).value().at(0);
  EXPECT_FALSE(by_gc.exceeded());
  EXPECT_EQ(by_gc.basis, GateVerdict::Basis::gc_time);

  const std::string stopped = "Total time for which application threads were stopped: 0.200 seconds\n";
  const GateVerdict by_stop = judge({.max_pause = 150ms}, import_text(pause + stopped).statistics).value().at(0);
  EXPECT_TRUE(by_stop.exceeded());
  EXPECT_EQ(by_stop.basis, GateVerdict::Basis::stopped_time);
  EXPECT_EQ(by_stop.offenders.at(0).line, 1);
}

class SizingOfASteadyRun : public testing::Test {
 protected:
  // Each second it fills an eden of 80 MB, of which 3 MB survive and 1 MB is promoted in 10 ms. -Xmn is 100 MB.
  static std::string log() {
    std::string text;
    for (int second = 1; second <= 100; ++second) {
      text += fmt::format("{}.000: [GC [DefNew: {}K->3072K(92160K), 0.01 secs] {}K->{}K(500000K), 0.01 secs]\n", second,
                          83 * 1024, (83 + second) * 1024, (4 + second) * 1024);
    }
    return text;
  }
  Sizing size(const SizingQuestion& question, const Gates& gates = {}) {
    return size_heap(question, gates, statistics.runs.at(0)).value();
  }

  GcStatistics statistics = import_text(log()).statistics;
};

TEST_F(SizingOfASteadyRun, GivesTheBytesPerTransaction) {
  const PerTransaction each = size({.rate = 1024}).per_transaction.value();
  EXPECT_DOUBLE_EQ(each.allocated.value(), 80 * kilobyte);
  EXPECT_DOUBLE_EQ(each.surviving.value(), 4 * kilobyte);
  EXPECT_DOUBLE_EQ(each.promoted.value(), kilobyte);
}

TEST_F(SizingOfASteadyRun, ScalesTheIntervalWithEdenAndAgainstTheLoad) {
  EXPECT_EQ(size({.rate = 1}).measured->young_bytes, 100 * megabyte);
  const YoungSetting larger = size({.young_bytes = 200 * megabyte}).expected.value();
  EXPECT_EQ(larger.interval, 2s);
  EXPECT_EQ(larger.pause, 12'500us);
  const YoungSetting busier = size({.rate = 100, .target_rate = 400}).expected.value();
  EXPECT_EQ(busier.interval, 250ms);
  EXPECT_EQ(busier.pause, 32'500us);
  EXPECT_DOUBLE_EQ(busier.overhead, 0.13);
}

TEST_F(SizingOfASteadyRun, BoundsTheYoungSizeFromBothSidesByTheGates) {
  // With e times the eden, a pause takes 7.5 + 2.5 e ms, and comes every e seconds.
  const YoungRange range = size({.rate = 1}, {.max_pause = 20ms, .max_overhead = 0.005}).meets_gates.value();
  EXPECT_NEAR(range.smallest.value(), 300 * megabyte, megabyte);
  EXPECT_NEAR(range.largest.value(), 500 * megabyte, megabyte);
  EXPECT_FALSE(size({.rate = 1}, {.max_pause = 12ms, .max_overhead = 0.005}).meets_gates.value().exists);
}

}  // namespace
}  // namespace jvmscope::analysis
