// From censuses and samples to figures with errors, and the differences between two runs.
#include <gmock/gmock.h>

#include "tests/support/property.hpp"
#include "userspace/analysis/generated_names.hpp"
#include "userspace/analysis/run_diff.hpp"
#include "userspace/view/allocation_tables.hpp"

namespace jvmscope::analysis {
namespace {

using Kind = ClassDelta::Kind;

struct Counted {
  std::string name;
  int64_t count;
  int64_t bytes;
  int64_t doubtful_bytes = 0;
};

/// One thread, whose counter is `missed` above what was counted. Each sample stands for 1000 bytes.
RunTotals run_of(const std::vector<Counted>& classes, int64_t missed = 0,
                 const std::map<std::string, int>& samples = {}) {
  std::vector<records::Record> records(4);
  records::Thread& listed = *records[0].mutable_threads()->add_threads();
  listed.set_serial(1);
  listed.mutable_identity()->set_tid(7);

  records::Census& census = *records[1].mutable_census();
  records::Census::Thread& thread = *census.add_threads();
  thread.set_serial(1);
  thread.set_allocated_bytes(missed);
  for (const Counted& counted : classes) {
    thread.add_classes(census.classes_size());
    thread.add_counts(counted.count);
    thread.add_bytes(counted.bytes);
    thread.set_allocated_bytes(thread.allocated_bytes() + counted.bytes);
    records::Census::Class& entry = *census.add_classes();
    entry.set_name(counted.name);
    entry.set_count(counted.count);
    entry.set_bytes(counted.bytes);
    entry.set_doubtful_bytes(counted.doubtful_bytes);
  }
  census.set_expected_bytes(thread.allocated_bytes());

  records::StackDictionary& dictionary = *records[2].mutable_dictionary();
  *dictionary.add_threads() = listed.identity();
  records[3].mutable_samples()->set_event(records::Samples::ALLOCATION);
  for (const auto& [name, count] : samples) {
    records::Sample& sample = *records[3].mutable_samples()->add_samples();
    sample.set_stack(dictionary.stacks_size());
    sample.set_count(count);
    sample.set_weight(int64_t{count} * 1000);
    dictionary.add_stacks()->add_frames(dictionary.frames_size());
    records::Frame& frame = *dictionary.add_frames();
    frame.set_kind(records::Frame::CLASS);
    frame.set_name(name);
  }

  RunTotalsBuilder builder;
  for (records::Record& record : records) {
    record.mutable_process()->set_pid(7);
    builder.add(record);
  }
  return builder.finish();
}

TEST(Allocations, AreExactOnlyIfTheyAddUpToTheCounters) {
  EXPECT_TRUE(run_of({{"A", 10, 240}}).allocations.classes.at(0).exact);
  for (const int64_t missed : {-8, 8}) {
    const Allocations off = run_of({{"A", 10, 240}}, missed, {{"A", 1}}).allocations;
    EXPECT_FALSE(off.exact);
    EXPECT_FALSE(off.classes.at(0).exact);
    EXPECT_EQ(off.classes.at(0).count, 10);
  }
}

TEST(Allocations, CompleteWhatWasMissedFromSamples) {
  const Allocations half =
      run_of({{"A", 10'000, 1'000'000}}, 1'000'000, {{"A", 1000}, {"OnlySampled", 1000}}).allocations;
  EXPECT_EQ(half.coverage, 0.5);
  EXPECT_EQ(half.bytes, 2'000'000);
  ASSERT_EQ(half.classes.size(), 2);
  EXPECT_EQ(half.classes[0].bytes + half.classes[1].bytes, 2'000'000);
  EXPECT_EQ(half.classes[0].counted.bytes, 1'000'000);
  EXPECT_EQ(half.classes[1].count, std::nullopt);
  // All that was missed may well have been of the class that was never counted.
  EXPECT_NEAR(half.classes[1].bytes, 1'000'000, half.classes[1].error_bytes * 1.5);
}

TEST(Allocations, TakeAnExcessOverTheCountersForFillers) {
  const Allocations run = run_of({{"A", 100, 2400}, {"int[]", 3, 2000, 1800}}, -1000).allocations;
  EXPECT_EQ(run.bytes, 3400);
  EXPECT_TRUE(run.classes.at(0).exact);
  EXPECT_EQ(run.classes.at(1).bytes, 1000);
  EXPECT_FALSE(run.classes.at(1).exact);
}

TEST(RunDiff, TellsMoreObjectsFromLargerOnesAndRanksByAddedBytes) {
  const RunDiff diff =
      compare_runs(run_of({{"More", 10, 240}, {"Larger[]", 10, 1000}, {"Gone", 1, 16}, {"Same", 1, 16}}),
                   run_of({{"More", 20, 480}, {"Larger[]", 10, 1800}, {"New", 1, 24}, {"Same", 1, 16}}));
  std::vector<std::tuple<std::string, Kind, double>> rows;
  rows.reserve(diff.classes.size());
  for (const ClassDelta& row : diff.classes) rows.emplace_back(row.name, row.kind, row.bytes.delta());
  EXPECT_THAT(rows,
              testing::ElementsAre(std::tuple("Larger[]", Kind::larger, 800), std::tuple("More", Kind::more, 240),
                                   std::tuple("New", Kind::appeared, 24), std::tuple("Gone", Kind::vanished, -16)));
}

TEST(RunDiff, FindsNothingInTheSameWorkDoneMoreOften) {
  EXPECT_PROPERTY([](uint8_t each, uint16_t before, uint16_t after) {
    const auto run = [&](int64_t times) { return run_of({{"A", (each + 1) * times, (each + 1) * times * 24}}); };
    const RunDiff diff = compare_runs(run(before + 1), run(after + 1), {before + 1.0, after + 1.0});
    RC_ASSERT(diff.classes.empty());
    RC_ASSERT(!(GrowthLimit{0, true}.is_exceeded_by(diff.bytes.value())));
  });
}

TEST(RunDiff, DoesNotCallADifferenceWithinSamplingErrorARegression) {
  const RunTotals before = run_of({}, 400'000, {{"A", 200}, {"B", 200}});
  EXPECT_FALSE(
      compare_runs(before, run_of({}, 400'000, {{"A", 215}, {"B", 185}})).classes.at(0).bytes.is_significant());
  EXPECT_TRUE(compare_runs(before, run_of({}, 400'000, {{"A", 300}, {"B", 100}})).classes.at(0).bytes.is_significant());
  EXPECT_FALSE((GrowthLimit{0.01, true}.is_exceeded_by({100, 105, 6})));
  EXPECT_TRUE((GrowthLimit{0.01, true}.is_exceeded_by({100, 105, 4})));
  EXPECT_FALSE((GrowthLimit{5, false}.is_exceeded_by({100, 105, 0})));
}

TEST(GeneratedNames, AreTheSameInEveryRun) {
  EXPECT_EQ(stable_name("jdk.proxy2.$Proxy17[]"), "jdk.proxy.$Proxy[]");
  EXPECT_EQ(stable_name("jdk.internal.reflect.GeneratedMethodAccessor12.invoke"),
            "jdk.internal.reflect.GeneratedMethodAccessor.invoke");
  EXPECT_EQ(stable_name("a.Shop$$EnhancerBySpringCGLIB$$5f1e9c2a"), "a.Shop$$EnhancerBySpringCGLIB$$");
  EXPECT_EQ(stable_name("a.Order$HibernateProxy$x7YqPb1Z"), "a.Order$HibernateProxy$");
  for (const char* own : {"a.Shop$1", "a.Shop$ProxyBuilder", "a.Shop$Proxy2Factory", "a.Utf8"})
    EXPECT_EQ(stable_name(own), own);
}

TEST(ExactNumbers, HaveSeparatorsAndNoIdleDecimals) {
  for (const auto& [number, text] : std::map<double, std::string>{
           {0, "0"}, {100, "100"}, {-1000, "-1,000"}, {1'600'000, "1,600,000"}, {1200.5, "1,200.5"}, {-1e-9, "0"}})
    EXPECT_EQ(view::format_exactly(number), text);
}

}  // namespace
}  // namespace jvmscope::analysis
