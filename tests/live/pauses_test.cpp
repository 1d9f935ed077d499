// `gc` against the JVM's own log, with every collector that stops the world, on every JDK.
#include <gmock/gmock.h>

#include "tests/support/safepoint_log.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

using testing::HasSubstr;

void expect_close(double measured_ns, double logged_ns, const Json& pause, double slack_ns = 300e3) {
  EXPECT_NEAR(measured_ns, logged_ns, std::max(logged_ns * 0.05, slack_ns)) << pause;
}

class Pauses : public testing::TestWithParam<std::tuple<Jdk, std::string>> {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    REQUIRE_JDK(std::get<Jdk>(GetParam()));
  }
};

INSTANTIATE_TEST_SUITE_P(On, Pauses,
                         testing::Combine(testing::ValuesIn(all_jdks), testing::Values("G1", "Parallel", "Serial")),
                         [](const auto& test) {
                           return testing::PrintToString(std::get<0>(test.param)) + std::get<1>(test.param);
                         });

TEST_P(Pauses, AreExactlyThoseOfTheLogFromTheFirstOn) {
  const auto& [jdk, collector] = GetParam();
  const Scratch scratch;
  // The low threshold makes G1 run concurrent cycles, with their remarks and cleanups.
  const Arguments flags = Arguments{"-XX:+Use" + collector + "GC", "-Xms96m", "-Xmx96m", "-Xmn24m",
                                    "-XX:InitiatingHeapOccupancyPercent=1"} +
                          safepoint_log_flags(jdk, scratch / "gc.log");
  // The dump comes before those: JDK 11 may run it in one safepoint with a remark, and logs only the first of the two.
  const Outcome outcome =
      run(jvmscope(Arguments{"gc", "--format", "json", "--"} +
                   jdk.java(flags, {"Churn", "gc", "dump", "allocate 300", "gc", "allocate 100", "exit 7"})));
  EXPECT_EQ(outcome.status, 7) << outcome.err;

  const std::vector<Json> pauses = objects_of("pause", outcome.out);
  const std::vector<LoggedSafepoint> logged = read_safepoint_log(scratch / "gc.log");
  ASSERT_GT(logged.size(), 10);
  ASSERT_EQ(pauses.size(), logged.size()) << outcome.out << read_file(scratch / "gc.log").value();

  int64_t collections = 0;
  double collecting_ns = 0;
  for (size_t i = 0; i < pauses.size(); ++i) {
    const Json& pause = pauses[i];
    const LoggedSafepoint& truth = logged[i];
    SCOPED_TRACE(truth.gc_text);
    if (!truth.operation.empty()) {
      EXPECT_EQ(pause["operation"], truth.operation);
    }
    expect_close(pause["total_ns"], truth.total_ns, pause);
    expect_close(pause["reach_ns"], truth.reach_ns, pause);
    for (const Json& thread : pause["threads"]) EXPECT_LE(total_ns(thread), pause["total_ns"]) << thread;
    EXPECT_EQ(total_ns(named(pause["threads"], "VM Thread")), pause["total_ns"]);

    ASSERT_EQ(pause["is_gc"], truth.gc_ns.has_value()) << pause;
    if (!truth.gc_ns) continue;
    ++collections;
    collecting_ns += pause["gc_ns"].get<double>();
    // The log's timer starts a little outside the collector's own, and code in between may have to be paged in.
    // In the first collection of JDK 11's G1 that gap is itself about 0.3 ms.
    const double slack_ns = collections == 1 && jdk.release == 11 && collector == "G1" ? 800e3 : 300e3;
    if (pause["account"]["blocks"].empty()) expect_close(pause["gc_ns"], *truth.gc_ns, pause, slack_ns);
    if (pause["name"] == "Remark" || pause["name"] == "Cleanup") {
      EXPECT_THAT(truth.gc_text, HasSubstr(pause["name"].get<std::string>().substr(1)));
      continue;
    }
    EXPECT_EQ(pause["name"] == "Full", truth.gc_text.find("Full") != std::string::npos) << pause;
    EXPECT_THAT(truth.gc_text, HasSubstr("(" + pause["cause"].get<std::string>() + ")"));
    EXPECT_NEAR(pause["heap_before_bytes"].get<double>(), truth.heap_before.value(), truth.heap_unit) << pause;
    EXPECT_NEAR(pause["heap_after_bytes"].get<double>(), truth.heap_after.value(), truth.heap_unit) << pause;
  }

  const Json summary = objects_of("gc_summary", outcome.out).at(0);
  EXPECT_EQ(summary["pauses"], collections);
  EXPECT_EQ(summary["total_pause_ns"], collecting_ns);
}

using SharedOperation = Pauses;
INSTANTIATE_TEST_SUITE_P(On, SharedOperation, testing::Values(std::tuple(Jdk{8}, "G1"), std::tuple(Jdk{11}, "G1")),
                         [](const auto& test) { return testing::PrintToString(std::get<Jdk>(test.param)); });

// Now and then a cleanup is already queued when System.gc() ends its cycle.
TEST_P(SharedOperation, IsACleanupEvenIfAFullCollectionHasOvertakenIt) {
  const Jdk jdk = std::get<Jdk>(GetParam());
  const Scratch scratch;
  Arguments churn{"Churn"};
  for (int i = 0; i < 150; ++i) churn = churn + Arguments{fmt::format("allocate {}", 20 + i % 50), "gc"};
  const Arguments flags =
      Arguments{"-XX:+UseG1GC", "-Xms96m", "-Xmx96m", "-Xmn24m", "-XX:InitiatingHeapOccupancyPercent=1"} +
      safepoint_log_flags(jdk, scratch / "gc.log");
  const Outcome outcome =
      run(jvmscope(Arguments{"gc", "--format", "json", "--"} + jdk.java(flags, churn + Arguments{"exit 0"})));
  const auto cleanups_in = [](const std::string& output) {
    return std::ranges::count_if(objects_of("pause", output),
                                 [](const Json& pause) { return pause["name"] == "Cleanup"; });
  };
  const auto logged = cleanups_in(run(jvmscope({"gc", scratch / "gc.log", "--format", "json"})).out);
  EXPECT_GT(logged, 0);
  EXPECT_EQ(cleanups_in(outcome.out), logged);
}

}  // namespace
}  // namespace jvmscope::tests
