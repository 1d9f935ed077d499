// `cards` on real JVMs, against their MXBeans, their logs and planted cards.
#include <gmock/gmock.h>

#include <regex>

#include "tests/support/card_workload.hpp"
#include "tests/support/scratch.hpp"

namespace jvmscope::tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Dirty cards are counted only when that fits between two pauses, which on a busy machine can take several tries.
std::string watch_until_counted(CardWorkload& jvm, const std::string& order, const Arguments& options = {}) {
  for (int attempt = 1;; ++attempt) {
    std::string output = jvm.watch(order, options);
    const auto counted_late = [](const Json& pause) {
      return pause["counted_at"].is_number() && pause["counted_at"] >= 0.7;
    };
    if (std::ranges::count_if(objects_of("card_pause", output), counted_late) >= 3 || attempt == 10) return output;
  }
}

Json summary_of(const std::string& output) {
  return objects_of("card_summary", output).at(0);
}

std::string advice_of(const std::string& output, std::string_view id) {
  for (const Json& finding : objects_of("finding", output)) {
    if (finding["id"] == std::string(id)) return finding["advice"];
  }
  throw std::runtime_error(fmt::format("there is no finding {} in {}", id, output));
}

struct Sweeper {
  Jdk jdk;
  std::string collector;
  int card_bytes = 512;
};

class Sweepers : public testing::TestWithParam<Sweeper> {};

TEST_P(Sweepers, FindTheTableAndThePlantedCards) {
  const auto& [jdk, collector, card_bytes] = GetParam();
  REQUIRE_ROOT();
  REQUIRE_JDK(jdk);
  constexpr int old_megabytes = 64;
  constexpr double planted = 9000;
  CardWorkload jvm(jdk, collector, old_megabytes,
                   {"-XX:ParallelGCThreads=2", fmt::format("-XX:GCCardSizeInBytes={}", card_bytes)});
  const std::string output = watch_until_counted(jvm, fmt::format("dirty 18 {}", planted));
  const Json summary = summary_of(output);

  // CMS sweeps its free lists too: the heap less the young generation.
  const double swept = collector == "ConcMarkSweep" ? (old_megabytes * 9 / 8 + 256 - 64) << 20 : jvm.old_bytes();
  EXPECT_NEAR(summary["table_bytes"].get<double>(), swept / card_bytes, 0.05 * swept / card_bytes);
  EXPECT_NEAR(summary["dirty_cards"].get<double>(), planted, 0.1 * planted);
  EXPECT_EQ(summary["pauses"], 18);
  EXPECT_EQ(summary["estimated"], true);
  for (const Json& pause : objects_of("card_pause", output)) {
    EXPECT_EQ(pause["worker_ns"].size(), collector == "Serial" ? 1 : 2) << pause;
    // Each dirty card has 124 references to look at.
    EXPECT_GT(pause["scan_ns"], 20 * planted) << pause;
    EXPECT_GT(pause["copy_ns"], 0) << pause;
  }
}

std::vector<Sweeper> every_sweeper() {
  std::vector<Sweeper> all{{{8}, "ConcMarkSweep"}, {{11}, "ConcMarkSweep"}, {{25}, "Parallel", 1024}};
  for (const Jdk jdk : all_jdks) all.insert(all.end(), {{jdk, "Serial"}, {jdk, "Parallel"}});
  return all;
}

INSTANTIATE_TEST_SUITE_P(On, Sweepers, testing::ValuesIn(every_sweeper()), [](const auto& test) {
  return fmt::format("jdk{}_{}_{}", test.param.jdk.release, test.param.collector, test.param.card_bytes);
});

class Cards : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    REQUIRE_JDK(jdk8);
  }

  static constexpr Jdk jdk8{8};
};

TEST_F(Cards, ParallelOnJdk8IsCodeBoundAndSerialSweepsSeveralTimesFaster) {
  const auto dry_run = [](const std::string& collector) {
    CardWorkload jvm(jdk8, collector, 1536, {"-XX:ParallelGCThreads=1"});
    return watch_until_counted(jvm, "dry 40");
  };
  const std::string output = dry_run("Parallel");
  const Json parallel = summary_of(output);
  EXPECT_EQ(parallel["verdict"], "code_bound") << parallel;
  EXPECT_EQ(parallel["basis"], "clean");
  EXPECT_GT(parallel["limit_bytes_per_s"], 3 * parallel["scan_bytes_per_s"].get<double>());
  EXPECT_LT(parallel["pause_at_limit_ns"], parallel["gc_ns"]);
  EXPECT_THAT(advice_of(output, "card_sweep_code_bound"), AllOf(HasSubstr("G1"), Not(HasSubstr("GCCardSizeInBytes"))));
  EXPECT_GT(summary_of(dry_run("Serial"))["scan_bytes_per_s"], 3 * parallel["scan_bytes_per_s"].get<double>());
}

TEST_F(Cards, ASmallHeapIsNotSignificantUntilItsReferencesAreRewritten) {
  CardWorkload jvm(default_jdk, "Parallel", 32, {"-XX:ParallelGCThreads=2"});
  const Json dry = jvm.summarise("dry 20");
  EXPECT_EQ(dry["verdict"], "not_significant") << dry;
  const Json normal = summary_of(watch_until_counted(jvm, "normal 18 30000"));
  EXPECT_EQ(normal["verdict"], "dirty_cards") << normal;
}

TEST_F(Cards, OneLargeArrayIsLeftToOneWorkerOnJdk8) {
  CardWorkload jvm(jdk8, "Parallel", 16, {"-XX:ParallelGCThreads=4"});
  const std::string output = jvm.watch("array 12 40000000");
  EXPECT_EQ(summary_of(output)["verdict"], "imbalanced") << summary_of(output);
  EXPECT_THAT(advice_of(output, "card_scan_imbalanced"), HasSubstr("17.0.12"));
}

TEST_F(Cards, CardsThatParallelOnJdk8NeverCleansAreNotBlamedOnTheApplication) {
  CardWorkload jvm(jdk8, "Parallel", 128, {"-XX:ParallelGCThreads=1"});
  jvm.ask(fmt::format("dirty 1 {}", 128 * 2048));
  const Json summary = summary_of(watch_until_counted(jvm, "dry 18"));
  constexpr double stripes = 128 * 2048 / 128.0;
  EXPECT_NEAR(summary["stale_cards"].get<double>(), stripes, stripes / 2) << summary;
  EXPECT_LT(summary["dirty_cards"], stripes / 10);
  EXPECT_GT(summary["sweep_ns"], summary["dirty_ns"]);
}

class G1Cards : public testing::TestWithParam<Jdk> {};

TEST_P(G1Cards, AreThoseOfItsLog) {
  REQUIRE_ROOT();
  REQUIRE_JDK(GetParam());
  const Scratch scratch;
  const bool counts_cards = GetParam().release >= 17;
  CardWorkload jvm(
      GetParam(), "G1", 64,
      {"-XX:ParallelGCThreads=2", counts_cards ? "-Xlog:gc+phases=debug:file=" + scratch / "log" : "-Dno.log"});
  const std::string output = jvm.watch("normal 8 30000");
  const Json summary = summary_of(output);
  EXPECT_EQ(summary["verdict"], "dirty_cards") << summary;
  EXPECT_EQ(summary["estimated"], false);
  EXPECT_GT(summary["merge_ns"], 0);
  EXPECT_TRUE(summary["table_bytes"].is_null() && summary["pause_at_4x_ns"].is_null());
  if (!counts_cards) return;

  const std::string log = read_file(scratch / "log").value();
  const std::string last_scan = log.substr(log.rfind(" Scan Heap Roots (ms)"));
  std::smatch cards;
  ASSERT_TRUE(std::regex_search(last_scan, cards, std::regex("Scanned Cards:.*Sum: *([0-9]+)")));
  EXPECT_EQ(objects_of("card_pause", output).back()["dirty_cards"], std::stoll(cards[1]));
}

INSTANTIATE_TEST_SUITE_P(On, G1Cards, testing::ValuesIn(all_jdks), testing::PrintToStringParamName());

TEST_F(Cards, ACollectorWithoutATableGetsOneSentence) {
  Child jvm(default_jdk.java({"-XX:+UseZGC", "-Xmx64m"}, {"Churn"}));
  jvm.await_out("ready\n");
  const Outcome outcome = run(jvmscope({"cards", jvm.pid_text()}));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, testing::EndsWith("runs ZGC, which has no card table to scan in a pause.\n"));
}

TEST_F(Cards, RecordingsReplayThemOrSayThatTheyHaveNone) {
  const Scratch scratch;
  CardWorkload jvm(default_jdk, "Serial", 16);
  const std::string live = jvm.watch("dry 6", {"--save", scratch / "cards.jvms", "--counters", "cpu-clock"});
  EXPECT_EQ(run(jvmscope({"cards", scratch / "cards.jvms", "--format", "json"})).out, live);

  const Arguments launch =
      Arguments{"--"} + default_jdk.java({"-XX:+UseSerialGC", "-Xmx128m"}, {"CardScan", "fill 32", "dry 20"});
  ASSERT_EQ(run(jvmscope(Arguments{"record", "-o", scratch / "all.jvms"} + launch)).status, 0);
  EXPECT_GT(summary_of(run(jvmscope({"cards", scratch / "all.jvms", "--format", "json"})).out)["limit_bytes_per_s"], 0);

  ASSERT_EQ(run(jvmscope(Arguments{"gc", "--save", scratch / "gc.jvms"} + launch)).status, 0);
  const Outcome without = run(jvmscope({"cards", scratch / "gc.jvms"}));
  EXPECT_EQ(without.status, 1);
  EXPECT_THAT(without.err, HasSubstr("no card scans"));
}

TEST_F(Cards, TheStudyChartsEachSizeAndMode) {
  const Scratch scratch;
  const std::string script = JVMSCOPE_SOURCES "/scripts/card-scan-study";
  const Outcome study = run({script, "--sizes", "16,32", "--collectors", "Parallel,CMS", "--jdks", "17", "--pauses",
                             "6", "--csv", scratch / "all.csv"});
  ASSERT_EQ(study.status, 0) << study.err;
  EXPECT_THAT(study.out,
              AllOf(HasSubstr("dry mode"), HasSubstr("normal mode"), HasSubstr("32 MiB"), Not(HasSubstr("CMS"))));
  EXPECT_EQ(std::ranges::count(read_file(scratch / "all.csv").value(), '\n'), 5);
  EXPECT_THAT(run({script, "--sizes", "2g"}).err, HasSubstr("not a count"));
}

}  // namespace
}  // namespace jvmscope::tests
