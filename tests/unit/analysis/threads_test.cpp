#include <gmock/gmock.h>

#include "userspace/analysis/thread_pools.hpp"
#include "userspace/analysis/time_window.hpp"

namespace jvmscope::analysis {
namespace {

using namespace std::chrono_literals;
using namespace records;

constexpr int64_t second = 1'000'000'000;

Record sample_at(int64_t seconds) {
  Record record;
  record.mutable_process()->set_pid(1);
  record.set_time_ns(seconds * second);
  record.mutable_threads()->set_baseline(seconds == 0);
  return record;
}

Thread& add_thread(Record& record, int serial, Microstate state, const std::map<Microstate, int64_t>& seconds) {
  Thread& thread = *record.mutable_threads()->add_threads();
  thread.set_serial(serial);
  thread.mutable_identity()->set_tid(serial);
  thread.mutable_identity()->set_name("worker-" + std::to_string(serial));
  thread.set_state(state);
  thread.mutable_states_ns()->Resize(Microstate_ARRAYSIZE, 0);
  for (const auto& [index, value] : seconds) thread.set_states_ns(index, value * second);
  return thread;
}

/// Thread 1 is blocked for two seconds and then runs for one. Thread 2 lives only in the second of them.
std::vector<Record> three_seconds() {
  std::vector<Record> records{sample_at(0), sample_at(0), sample_at(1), sample_at(2), sample_at(3)};
  records[0].mutable_description();
  add_thread(records[1], 1, LOCK, {}).set_allocated_bytes(50);
  Thread& brief = add_thread(records[3], 2, WAIT, {{USER, 1}});
  brief.set_exited(true);
  brief.set_allocated_bytes(7);
  add_thread(records[4], 1, USER, {{LOCK, 2}, {USER, 1}}).set_allocated_bytes(80);
  return records;
}

std::vector<Interval> intervals_of(const std::vector<Record>& records, TimeWindow window,
                                   std::optional<Duration> length = {}) {
  ThreadActivity activity(length);
  std::vector<Interval> intervals;
  for (const Record& record : records) {
    EXPECT_TRUE(window.add(record, [&](const Record& passed) {
      if (auto interval = activity.add(passed)) intervals.push_back(*interval);
    }));
  }
  return intervals;
}

TEST(ThreadActivity, AThreadThatIsNotMentionedStaysInItsState) {
  const auto intervals = intervals_of(three_seconds(), {{}, {}});
  ASSERT_EQ(intervals.size(), 3);
  EXPECT_EQ(intervals[0].threads.at(0).work.states[LOCK], second);
  EXPECT_EQ(intervals[0].threads.at(0).work.allocated_bytes, 0);
  EXPECT_EQ(intervals[1].threads.at(1).work.allocated_bytes, 7);
  ASSERT_EQ(intervals[2].threads.size(), 1);
  EXPECT_EQ(intervals[2].total.states, (StateTimes{{second}}));
  EXPECT_EQ(intervals[2].total.allocated_bytes, 30);
}

TEST(ThreadActivity, ALostSampleCostsResolutionAndNoTime) {
  std::vector<Record> records = three_seconds();
  records.erase(records.begin() + 2, records.begin() + 4);
  const auto intervals = intervals_of(records, {{}, {}});
  ASSERT_EQ(intervals.size(), 1);
  EXPECT_EQ(intervals[0].total.states[LOCK], 2 * second);
  EXPECT_EQ(intervals[0].total.states[USER], second);
}

TEST(ThreadActivity, JoinsSamplesIntoLongerIntervals) {
  const auto intervals = intervals_of(three_seconds(), {{}, {}}, 3s);
  ASSERT_EQ(intervals.size(), 1);
  EXPECT_EQ(intervals[0].total.states.total(), 4 * second);
}

TEST(TimeWindow, KeepsTheIntervalsThatEndInItAndTheNamesFromBefore) {
  using Kind = Moment::Kind;
  for (const Kind kind : {Kind::elapsed, Kind::time_of_day, Kind::date}) {
    const auto intervals = intervals_of(three_seconds(), {Moment{kind, 1500ms}, Moment{kind, 2500ms}});
    ASSERT_EQ(intervals.size(), 1);
    EXPECT_EQ(intervals[0].length_ns, second);
    EXPECT_EQ(intervals[0].threads.at(0).identity->name(), "worker-1");
  }
}

TEST(Pools, GoByTheLastNumberOfAName) {
  EXPECT_EQ(pool_of("http-nio-8080-exec-17"), "http-nio-8080-exec-*");
  EXPECT_EQ(pool_of("C2 CompilerThread0"), "C2 CompilerThread*");
  EXPECT_EQ(pool_of("GC task thread#3 (ParallelGC)"), "GC task thread#* (ParallelGC)");
  EXPECT_EQ(pool_of("G1 Service"), "G1 Service");
  EXPECT_EQ(pool_of("42"), "*");
  EXPECT_EQ(pool_of(""), "");
}

TEST(Pools, TotalTheThreadsThatHaveExitedToo) {
  PoolTotals totals;
  for (const Interval& interval : intervals_of(three_seconds(), {{}, {}})) totals.add(interval);
  ASSERT_EQ(totals.pools().size(), 1);
  EXPECT_EQ(totals.pools()[0].name, "worker-*");
  EXPECT_EQ(totals.pools()[0].threads, 2);
  EXPECT_EQ(totals.pools()[0].work.allocated_bytes, 37);
}

}  // namespace
}  // namespace jvmscope::analysis
