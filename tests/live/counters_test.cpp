// --counters against `perf stat` and planted amounts. Software events take the same path as hardware ones, so all of it
// runs on any machine but the two tests that need a PMU.
#include <gmock/gmock.h>
#include <sys/prctl.h>

#include "tests/support/card_workload.hpp"

namespace jvmscope::tests {
namespace {

using testing::HasSubstr;

constexpr double pages_per_megabyte = 256;

class Counters : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }
};

class CountedJvm : public Child {
 public:
  CountedJvm() : Child(command()) {
    await_out("ready\n");
    prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
  }

 private:
  // The setting is inherited, and makes a fault of every 4 KiB.
  static Arguments command() {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    return default_jdk.java({"-Xmx512m", "-XX:MaxDirectMemorySize=1g"}, {"Counted"});
  }
};

/// What `top` charged to the threads of one name, over all its intervals.
double total_of(const std::string& output, std::string_view thread_name, const std::string& counter) {
  double total = 0;
  for (const Json& thread : objects_of("thread", output)) {
    if (thread["name"] == std::string(thread_name)) total += thread["counts"][counter].get<double>();
  }
  return total;
}

/// Has both count the main thread as it obeys `order`. Returns jvmscope's count, and then perf's.
std::pair<double, double> count_beside_perf(Child& jvm, const std::string& counter, const std::string& perf_event,
                                            const std::string& order) {
  Watch top("top", jvm, {"--counters", counter, "-i", "50ms"});
  const std::string tid = named(top.next_interval(), "main")["tid"].dump();
  Child perf({"perf", "stat", "-x,", "--no-inherit", "-e", perf_event, "-t", tid, "cat"});
  perf.ask("counting");
  jvm.ask(order);
  const Outcome counted = perf.finish();
  return {total_of(top.stop(), "main", counter), std::stod(counted.err)};
}

bool has_pmu() {
  const std::string printed = run({"perf", "stat", "-x,", "-e", "instructions", "true"}).err;
  return !printed.empty() && std::isdigit(printed.front()) != 0 && std::stod(printed) > 0;
}

TEST_F(Counters, PlantedPageFaultsAgreeWithPerfStat) {
  CountedJvm jvm;
  jvm.ask("touch 1");
  const auto [ours, perfs] = count_beside_perf(jvm, "page-faults", "page-faults", "touch 100");
  EXPECT_NEAR(ours, perfs, 0.05 * perfs);
  EXPECT_NEAR(ours, 100 * pages_per_megabyte, 5 * pages_per_megabyte);
}

TEST_F(Counters, PlantedInstructionsAgreeWithPerfStat) {
  if (!has_pmu()) GTEST_SKIP() << "this machine has no hardware counters";
  CountedJvm jvm;
  const auto [ours, perfs] = count_beside_perf(jvm, "instructions", "instructions", "spin 500");
  EXPECT_NEAR(ours, perfs, 0.05 * perfs);
  EXPECT_GT(ours, 6 * 500e6);  // Three shifts and three exclusive ors.
}

TEST_F(Counters, APointerChaseAgreesWithPerfStat) {
  if (!has_pmu()) GTEST_SKIP() << "this machine has no hardware counters";
  CountedJvm jvm;
  jvm.ask("chase 1");
  const auto [ours, perfs] = count_beside_perf(jvm, "perf::PERF_COUNT_HW_CACHE_MISSES", "cache-misses", "chase 10");
  EXPECT_NEAR(ours, perfs, 0.05 * perfs);
}

TEST_F(Counters, ThreadsThatExitWithinAnIntervalKeepTheirOwn) {
  CountedJvm jvm;
  Watch top("top", jvm, {"--counters", "page-faults", "-i", "1h"});
  jvm.ask("hire 20 4");
  const std::string output = top.stop();
  EXPECT_NEAR(total_of(output, "temp", "page-faults"), 80 * pages_per_megabyte, 8 * pages_per_megabyte);
  EXPECT_LT(total_of(output, "main", "page-faults"), 8 * pages_per_megabyte);
}

TEST_F(Counters, RatiosAreMadeOfWhateverEventsTheMeasuresAreGiven) {
  CountedJvm jvm;
  Watch top("top", jvm,
            {"-i", "1h", "--counters",
             "cycles=cpu-clock,instructions=cpu-clock,cache-misses=page-faults,local-dram=page-faults,remote-dram="
             "minor-faults"});
  jvm.ask("touch 100");
  const Json main = named(objects_of("thread", top.stop()), "main");
  const double faults = main["counts"]["cache-misses"];
  const double mpki = 1000 * faults / main["counts"]["instructions"].get<double>();
  EXPECT_NEAR(main["counters"]["ipc"].get<double>(), 1, 0.05);
  EXPECT_NEAR(main["counters"]["cache_mpki"].get<double>(), mpki, 0.01 * mpki);
  EXPECT_NEAR(main["counters"]["dram_bytes"].get<double>(), 2 * 64 * faults, 0.05 * 2 * 64 * faults);
  EXPECT_NEAR(main["counters"]["remote_share"].get<double>(), 0.5, 0.02);
  EXPECT_EQ(main["counters"]["coverage"], 1);
}

// A clock that runs while a thread has a CPU must add up to the times that the scheduler's events and the probes give.
TEST_F(Counters, APausesCountsGoToItsWorkersPhasesAndCardScan) {
  CardWorkload jvm(default_jdk, "Parallel", 16, {"-XX:ParallelGCThreads=1"});
  const std::string output = jvm.watch("dirty 15 30000", {"--counters", "cpu-clock"});
  const std::vector<Json> pauses = objects_of("pause_counters", output);
  const std::vector<Json> scans = objects_of("card_pause", output);
  ASSERT_EQ(pauses.size(), 15);
  const auto clock_of = [](const Json& part) { return part["counts"]["cpu-clock"].get<double>(); };
  int undisturbed = 0;
  for (size_t i = 0; i < pauses.size(); ++i) {
    const double scan = clock_of(named(pauses[i]["phases"], "Card scan"));
    const double timed_ns = scans[i]["scan_ns"];
    EXPECT_LT(scan, 1.25 * timed_ns + 1e6);
    undisturbed += std::abs(scan - timed_ns) < 0.2 * timed_ns ? 1 : 0;
    EXPECT_GE(clock_of(named(pauses[i]["threads"], "GC Thread#0")), scan) << pauses[i];
    EXPECT_GE(clock_of(named(pauses[i]["phases"], "Scavenge")), scan) << pauses[i];
    EXPECT_GE(clock_of(pauses[i]), clock_of(named(pauses[i]["phases"], "Scavenge"))) << pauses[i];
  }
  EXPECT_GE(undisturbed, 3);
  EXPECT_GE(named(objects_of("worker_counters", output), "GC Thread#0")["count"], 15);
}

TEST_F(Counters, HardwareOnesAreCountedOrSayWhyNot) {
  CountedJvm jvm;
  const Outcome text = run(jvmscope({"top", "--counters", jvm.pid_text(), "-d", "100ms"}));
  EXPECT_EQ(text.status, 0) << text.err;
  EXPECT_THAT(text.out, HasSubstr(has_pmu() ? "IPC" : "unavailable: this machine shows no hardware counters"));

  Watch top("top", jvm, {"--counters", "default,context-switches", "-i", "1h"});
  jvm.ask("spin 10");
  jvm.ask("spin 10");
  const Json main = named(objects_of("thread", top.stop()), "main");
  EXPECT_EQ(main["counters"]["ipc"].is_number(), has_pmu());
  EXPECT_TRUE(main["counts"]["context-switches"].is_number());
  EXPECT_GT(main["cpu_ns"], 0);

  const Outcome misspelled = run(jvmscope({"gc", jvm.pid_text(), "--counters", "cycels"}));
  EXPECT_EQ(misspelled.status, 2);
  EXPECT_THAT(misspelled.err, HasSubstr("no counter \"cycels\""));
}

}  // namespace
}  // namespace jvmscope::tests
