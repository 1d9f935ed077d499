// What a report keeps of a long run is bounded, and loses resolution but no amount.
#include <gmock/gmock.h>

#include "tests/support/property.hpp"
#include "userspace/analysis/jvm_history.hpp"

namespace jvmscope::analysis {
namespace {

constexpr int64_t millisecond = 1'000'000;

TEST(TimeSlots, KeepEachKeysTotalInsideTheSpanThatItCameFrom) {
  EXPECT_PROPERTY([](const std::vector<std::tuple<uint16_t, uint8_t, uint8_t>>& amounts) {
    TimeSlots<1> slots(8);
    for (const auto& [time, key, amount] : amounts)
      slots.add({time * millisecond, time * millisecond}, key % 4, {static_cast<double>(amount)});
    slots.shrink(8);
    RC_ASSERT(slots.cells().size() <= 8U || slots.spans().size() <= 16U);
    size_t counted = 0;
    for (const auto& cell : slots.cells()) {
      const auto span = slots.spans().at(cell.slot);
      double expected = 0;
      for (const auto& [time, key, amount] : amounts) {
        if (key % 4U != cell.key || time * millisecond < span.start_ns || time * millisecond > span.end_ns) continue;
        expected += amount;
        ++counted;
      }
      RC_ASSERT(cell.amounts[0] == expected);
    }
    RC_ASSERT(counted == amounts.size());
  });
}

TEST(Curve, KeepsItsEndsAndExtremesInOrder) {
  EXPECT_PROPERTY([](const std::vector<std::pair<uint8_t, int16_t>>& steps) {
    RC_PRE(!steps.empty());
    Curve curve;
    int64_t time = 0;
    for (const auto& [step, value] : steps) curve.add(time += step, value);
    curve.shrink(6);
    const auto& points = curve.points();
    RC_ASSERT(points.size() <= 8U && points.back().time_ns == time);
    RC_ASSERT(std::ranges::is_sorted(points, {}, &Curve::Point::time_ns));
    const auto [low, high] = std::ranges::minmax(points, {}, &Curve::Point::value);
    const auto [lowest, highest] = std::ranges::minmax(steps, {}, &std::pair<uint8_t, int16_t>::second);
    RC_ASSERT(low.value == lowest.second && high.value == highest.second);
  });
}

TEST(PauseHistory, OfTooManyKeepsTheCountTheTotalAndTheLongestNeighbours) {
  PauseHistory history;
  records::Record record;
  int64_t total_ns = 0;
  for (int64_t i = 0; i < 400'000; ++i) {
    record.mutable_pause()->set_total_ns(i == 1000 || i == 1001 ? 900'000 + i : 1 + i * 7919 % 1000);
    total_ns += record.pause().total_ns();
    history.add(i * millisecond, record, {});
  }
  history.finish(1);
  EXPECT_LE(history.entries.size(), 30'001);
  int64_t count = 0;
  for (const PauseHistory::Entry& entry : history.entries) {
    count += entry.count;
    total_ns -= entry.total_ns;
  }
  EXPECT_EQ(count, 400'000);
  EXPECT_EQ(total_ns, 0);
  for (const int64_t number : {1000, 1001}) {
    EXPECT_THAT(history.entries, testing::Contains(testing::Field(&PauseHistory::Entry::number, number)));
    EXPECT_TRUE(history.details.contains(900'000 + number));
  }
}

TEST(ThreadHistory, OfTooManyKeepsTheBusiestAndEveryNanosecond) {
  ThreadHistory history;
  for (int32_t i = 1; i <= 50'000; ++i) {
    Interval interval;
    interval.length_ns = millisecond;
    auto identity = std::make_shared<records::ThreadIdentity>();
    identity->set_tid(i % 1000 + 1);
    identity->set_kind(records::JAVA);
    identity->set_name("job-" + std::to_string(i));
    ThreadInterval& thread = interval.threads.emplace_back();
    thread.identity = identity;
    thread.exited = true;
    thread.work.states[records::USER] = i == 7 ? 1000 : 1;
    history.add(i * millisecond, interval);
  }
  history.finish(1);
  EXPECT_LE(history.rows.size(), 2002);
  std::map<std::string, double> cpu_ns;
  for (const auto& cell : history.by_thread.cells())
    cpu_ns[history.rows.at(cell.key).name] += cell.amounts[records::USER];
  EXPECT_EQ(cpu_ns["job-7"], 1000);
  EXPECT_EQ(cpu_ns["the rest of job-*"], 50'000 - (std::ssize(history.rows) - 1));
}

TEST(Flames, FoldTheLightestCallsAndKeepTheirWeight) {
  Profile profile;
  profile.frames.emplace_back().set_name("main");
  Flames flames;
  for (uint32_t i = 1; i <= 1000; ++i) {
    profile.frames.emplace_back().set_name("callee" + std::to_string(i));
    profile.stacks.push_back({i, 0});
    flames.add("cpu", 0, profile, {0, i - 1, std::nullopt, 1, i == 900 ? 5000 : 1}, "pool");
  }
  flames.finish(0.001);
  EXPECT_LT(flames.calls.size(), 130);
  std::map<std::string, double> weights;
  double total = 0;
  for (const auto& cell : flames.events.at("cpu").samples.cells()) {
    const Flames::Call& call = flames.calls.at(cell.key);
    EXPECT_THAT(flames.frames.at(flames.calls.at(call.caller).frame).name, testing::AnyOf("main", "[small calls]"));
    total += weights[flames.frames.at(call.frame).name] = cell.amounts[0];
  }
  EXPECT_EQ(weights["callee900"], 5000);
  EXPECT_GT(weights["[small calls]"], 800);
  EXPECT_EQ(total, 5999);
}

TEST(PoolLabels, AreBoundedWhateverTheNames) {
  PoolLabels labels;
  records::ThreadIdentity thread;
  thread.set_kind(records::JAVA);
  const auto label_of = [&](const std::string& name) {
    thread.set_name(name);
    const size_t index = labels.index_of(thread);
    return labels.all().at(index).name;
  };
  EXPECT_EQ(label_of("pool-1-thread-7"), "pool-1-thread-*");
  for (int pool = 2; pool < 1000; ++pool) label_of("pool-" + std::to_string(pool) + "-thread-1");
  EXPECT_EQ(label_of("pool-1000-thread-1"), "pool-*-thread-*");
  EXPECT_EQ(label_of("late but important"), "late but important");
  for (size_t length = 1; length < 1000; ++length) label_of(std::string(length, 'x'));
  EXPECT_EQ(labels.all().size(), PoolLabels::max_java_pools);
  EXPECT_EQ(label_of("pool-1-thread-8"), "pool-1-thread-*");
}

TEST(RunClock, IsNotLengthenedByStacksFromAfterTheStretch) {
  RunClock clock;
  records::Record record;
  record.mutable_description();
  clock.place(record);
  record.set_time_ns(500);
  record.mutable_dictionary();
  EXPECT_EQ(clock.place(record), 500);
  record.set_time_ns(100);
  record.mutable_end();
  EXPECT_EQ(clock.place(record), 100);
}

TEST(RunClock, PutsRunsThatAllStartAtZeroOneAfterAnother) {
  RunClock clock;
  records::Record start;
  start.mutable_description()->set_clock(records::Process::UPTIME);
  start.set_time_ns(5);
  records::Record pause;
  pause.set_time_ns(105);
  EXPECT_THAT((std::array{clock.place(start), clock.place(pause), clock.place(start), clock.place(pause)}),
              testing::ElementsAre(0, 100, 100, 200));
}

}  // namespace
}  // namespace jvmscope::analysis
