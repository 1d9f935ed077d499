// `profile` against programs whose profiles are known.
#include <gmock/gmock.h>

#include <sstream>
#include <thread>

#include "tests/support/configurations.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

using testing::HasSubstr;

/// The sum of a figure over the stacks that have a frame which starts so.
double sum_of(const std::string& output, const char* key, std::string_view frame = "") {
  double sum = 0;
  for (const Json& stack : objects_of("profile_stack", output)) {
    const auto frames = stack.at("frames").get<std::vector<std::string>>();
    if (std::ranges::any_of(frames, [&](const std::string& one) { return one.starts_with(frame); })) {
      sum += stack.at(key).get<double>();
    }
  }
  return sum;
}

std::vector<double> numbers_in(const std::string& line) {
  std::istringstream stream(line);
  return {std::istream_iterator<double>(stream), {}};
}

struct Job {
  std::vector<double> truth;
  std::string profile;
};

/// Profiles one of Planted's jobs.
Job profile_job(const Jdk& jdk, const std::string& job, const Arguments& options, const Arguments& flags = {}) {
  Child jvm(jdk.java(flags, {"Planted"}));
  jvm.await_out("ready\n");
  Watch profile("profile", jvm, options);
  const std::string answer = jvm.ask(job);
  return {numbers_in(answer), profile.stop()};
}

class Profiles : public testing::TestWithParam<Jdk> {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    REQUIRE_JDK(GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(On, Profiles, testing::ValuesIn(all_jdks), testing::PrintToStringParamName());

TEST_P(Profiles, SplitTimeSeventyToThirtyInEveryTier) {
  const std::map<std::string, Arguments> flags_by_suffix{
      {"_[0]", {"-Xint"}},
      {"_[1]", {"-XX:TieredStopAtLevel=1", "-XX:-Inline"}},
      {"_[i]", {"-XX:-TieredCompilation", "-Xbatch", "-XX:CompileCommand=inline,Split::*ty"}},
  };
  for (const auto& [suffix, flags] : flags_by_suffix) {
    Child jvm(GetParam().java(flags, {"Split"}));
    jvm.await_out("ready\n");
    const Outcome outcome = run(jvmscope(
        {"profile", jvm.pid_text(), "-d", "0.8", "-i", "101us", "--thread", "splitter", "-a", "-o", "collapsed"}));
    // The same number of rounds takes a few points more or less time in one loop than in the other.
    const double share = std::stod(jvm.ask("share"));
    EXPECT_NEAR(share, 0.7, 0.1);
    std::map<std::string, double> by_leaf;
    double total = 0;
    std::istringstream lines(outcome.out);
    for (std::string line; std::getline(lines, line);) {
      const std::string stack = line.substr(0, line.rfind(' '));  // A stub's name may have spaces of its own.
      const double count = std::stod(line.substr(stack.size()));
      by_leaf[stack.substr(stack.rfind(';') + 1)] += count;
      total += count;
    }
    EXPECT_NEAR(by_leaf["Split.seventy" + suffix] / total, share, 0.03) << outcome.out << outcome.err;
    EXPECT_NEAR(by_leaf["Split.thirty" + suffix] / total, 1 - share, 0.03) << outcome.out;
  }
}

TEST_P(Profiles, ShareOutAllocatedBytesByClassAndAddUpToTheThreadsOwnCount) {
  const auto [truth, profile] =
      profile_job(GetParam(), "allocate", {"-e", "alloc", "--thread", "allocate", "-i", "256k"},
                  {"-XX:+UseG1GC", "-Xmn32m", "-XX:TLABSize=64k", "-XX:-ResizeTLAB"});
  const double total = sum_of(profile, "total_bytes");
  EXPECT_NEAR(total / truth.at(0), 1, 0.02);
  EXPECT_NEAR(named(objects_of("allocated_class", profile), "int[]").at("total_bytes").get<double>() / total, 0.7,
              0.05);
  EXPECT_NEAR(sum_of(profile, "total_bytes", "Planted.longs(") / total, 0.3, 0.05);
}

void expect_planted_lock_waits(const Jdk& jdk, const Arguments& flags = {}) {
  const auto [truth, profile] = profile_job(jdk, "contend", {"-e", "lock", "--thread", "contend"}, flags);
  const double waited = truth.at(0) + truth.at(1);
  const std::string reentrant = "java.util.concurrent.locks.ReentrantLock$NonfairSync";
  EXPECT_NEAR(sum_of(profile, "total_ns", "Planted$Ledger") / waited, truth[0] / waited, 0.05) << profile;
  EXPECT_NEAR(sum_of(profile, "total_ns", reentrant) / waited, truth[1] / waited, 0.05) << profile;
  EXPECT_EQ(named(objects_of("lock", profile), "Planted$Ledger").at("owner"), "holder");
  EXPECT_EQ(named(objects_of("lock", profile), reentrant).at("owner"), "holder");
}

TEST_P(Profiles, TimeLockWaitsByClassAndNameTheOwner) {
  expect_planted_lock_waits(GetParam());
}

using CollectorProfiles = Configured;
INSTANTIATE_TEST_SUITE_P(On, CollectorProfiles, testing::ValuesIn(rarer_collectors()), Configured::name_of);

TEST_P(CollectorProfiles, TimeLockWaitsByClassAndNameTheOwner) {
  expect_planted_lock_waits(GetParam().jdk, GetParam().flags);
}

TEST_P(Profiles, NeverGiveCodeTheNameOfWhatTookItsPlace) {
  const Outcome outcome = run(jvmscope(
      Arguments{"profile", "-i", "250us", "--thread", "Tenant*", "--format", "json", "-d", "30", "--"} +
      GetParam().java({"-XX:+UseSerialGC", "-Xmx16m", "-XX:ReservedCodeCacheSize=3m", "-Xbatch"}, {"Tenants", "2"})));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  int named_rightly = 0;
  for (const Json& stack : objects_of("profile_stack", outcome.out)) {
    for (const Json& frame : stack.at("frames")) {
      const auto text = frame.get<std::string>();
      if (!text.starts_with("Tenants$Tenant")) continue;
      EXPECT_THAT(text, HasSubstr(stack.at("name").get<std::string>()));
      named_rightly += stack.at("count").get<int>();
    }
  }
  EXPECT_GT(named_rightly, 200);
  EXPECT_GT(numbers_in(outcome.err).at(0), 10) << "classes unloaded";
}

TEST_P(Profiles, ReachTheRootOfNearlyEveryStackOfJavac) {
  constexpr Jdk with_sources{8};
  REQUIRE_JDK(with_sources);
  const Scratch scratch;
  const std::string script =
      R"(cd "$0" && "$1/bin/jar" xf "$1/src.zip" com/sun/org/apache/xerces &&
                                mkdir out && find "$0" -name '*.java' >files)";
  ASSERT_EQ(run({"sh", "-c", script, scratch.path(), with_sources.home()}).status, 0);
  const Outcome outcome = run(jvmscope({"profile",
                                        "-i",
                                        "1ms",
                                        "--java-threads",
                                        "--format",
                                        "json",
                                        "-n",
                                        "0",
                                        "--",
                                        GetParam().home() / "bin/javac",
                                        "-nowarn",
                                        "-source",
                                        "8",
                                        "-target",
                                        "8",
                                        "-bootclasspath",
                                        with_sources.home() / "jre/lib/rt.jar",
                                        "-XDignore.symbol.file",
                                        "-encoding",
                                        "ISO-8859-1",
                                        "-d",
                                        scratch / "out",
                                        "@" + scratch / "files"}));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json summary = objects_of("profile_summary", outcome.out).at(0);
  ASSERT_GT(summary.at("count"), 500) << outcome.err;
  EXPECT_LE(summary.at("broken").get<double>() / summary.at("count").get<double>(), 0.01) << summary;
  RecordProperty("summary", summary.dump());
}

using VirtualThreadProfiles = Profiles;
INSTANTIATE_TEST_SUITE_P(On, VirtualThreadProfiles, testing::Values(Jdk{21}, Jdk{25}),
                         testing::PrintToStringParamName());

TEST_P(VirtualThreadProfiles, IncludeTheFramesThatAreInTheHeap) {
  for (const char* mode : {"-Xint", "-XX:CompileThresholdScaling=0.01"}) {
    const Job job = profile_job(GetParam(), "virtual", {"-i", "1ms", "-I", "Planted.spin"}, {mode});
    double whole = 0;
    for (const Json& stack : objects_of("profile_stack", job.profile)) {
      const auto frames = stack.at("frames").get<std::vector<std::string>>();
      const auto depth =
          std::ranges::count_if(frames, [](const auto& one) { return one.starts_with("Planted.sinkAnd"); });
      if (depth == 40 && frames.back().starts_with("java.util.concurrent.ForkJoinWorkerThread.run")) {
        whole += stack.at("count").get<double>();
      }
    }
    EXPECT_GT(whole / sum_of(job.profile, "count"), 0.97) << job.profile;
  }
}

class Profile : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }
};

TEST_F(Profile, CountsEachObjectOfAJvmThatReportsThem) {
  const Job job = profile_job(default_jdk, "count", {"-e", "alloc"}, {"-XX:+DTraceAllocProbes"});
  const std::vector<Json> classes = objects_of("allocated_class", job.profile);
  EXPECT_EQ(named(classes, "Planted$Apple").at("count"), job.truth.at(0));
  EXPECT_EQ(named(classes, "Planted$Pear").at("count"), job.truth.at(1));
}

TEST_F(Profile, ByTheWallClockCoversShortWaitsLongOnesAndWork) {
  const auto [truth, profile] = profile_job(default_jdk, "rest", {"-e", "wall", "-i", "1ms"});
  EXPECT_NEAR(sum_of(profile, "total_ns", "Planted.naps") / truth.at(0), 1, 0.1);
  EXPECT_NEAR(sum_of(profile, "total_ns", "Planted.slumber") / truth.at(1), 1, 0.05);
  EXPECT_NEAR(sum_of(profile, "total_ns", "Planted.spin") / truth.at(2), 1, 0.15);
  // This thread was blocked before the profile began, and stayed so.
  EXPECT_GT(sum_of(profile, "total_ns", "java.lang.ref.Finalizer"), truth[0] + truth[1] + truth[2]);
}

TEST_F(Profile, OffCpuEstimatesWaitsThatAreTooManyToSample) {
  Child jvm(Arguments{"taskset", "-c", "0"} + default_jdk.java({}, {"Toil", "pass", "8"}));
  jvm.ask("200");
  Watch watch("profile", jvm, {"-e", "offcpu", "--thread", "main"});
  const double round_trips = std::stod(jvm.ask("1500")) * 1.5;
  const std::string profile = watch.stop();
  // On one CPU the thread is off it once in each round trip, and for half of the time.
  EXPECT_NEAR(sum_of(profile, "count", "Toil.pass") / round_trips, 1, 0.2);
  EXPECT_GT(sum_of(profile, "total_ns", "Toil.pass"), 0.4e9);
  EXPECT_GT(sum_of(profile, "count", "futex_wait"), round_trips / 4);
}

TEST_F(Profile, ReportsManyWaitersWokenAtOnce) {
  const Json finding = objects_of("finding", profile_job(default_jdk, "ring", {"-e", "lock"}).profile).at(0);
  EXPECT_THAT(finding.at("message").get<std::string>(), HasSubstr("Planted$Bell"));
  EXPECT_THAT(finding.at("evidence").get<std::string>(), HasSubstr("Planted.listen"));
}

TEST_F(Profile, ARecordingSamplesABurstOfAllocationSparinglyAndWhatFollowsItClosely) {
  const Scratch scratch;
  Child jvm(default_jdk.java({"-XX:+UseSerialGC", "-Xmn32m", "-XX:TLABSize=64k", "-XX:-ResizeTLAB"}, {"Churn"}));
  jvm.await_out("ready\n");
  Child record(jvmscope({"record", jvm.pid_text(), "-o", scratch / "run.jvms"}));
  record.await_err("recording");
  const auto now = [] { return std::chrono::steady_clock::now(); };
  const auto began = now();
  while (now() - began < std::chrono::seconds(2)) jvm.ask("allocate 10");
  std::this_thread::sleep_for(std::chrono::seconds(3));  // The lull itself, and not a wait.
  jvm.ask("allocate 200");
  ASSERT_EQ(record.interrupt().status, 0);

  const auto samples = [&](const Arguments& stretch) {
    const Arguments replay{"profile", scratch / "run.jvms", "-e", "alloc", "--format", "json"};
    return objects_of("profile_summary", run(jvmscope(replay + stretch)).out).at(0).at("count").get<int>();
  };
  EXPECT_LT(samples({"--from", "1s", "--to", "3s"}), 200);  // A thread's own bound is 500 a second.
  EXPECT_GE(samples({"--from", "4s"}), 5);
}

TEST_F(Profile, CountsPageFaults) {
  // The faults come in one burst. This few samples fit in the ring, however late it is read.
  const Job job = profile_job(default_jdk, "touch", {"-e", "faults", "-i", "32"}, {"-XX:-UseTransparentHugePages"});
  const bool huge_pages = read_file("/sys/kernel/mm/transparent_hugepage/enabled").value_or("").starts_with("[always]");
  const double faults = sum_of(job.profile, "total_events", "Planted.touch");
  if (huge_pages) GTEST_SKIP() << "with transparent huge pages the number of faults is not known";
  EXPECT_NEAR(faults / job.truth.at(0), 1, 0.05) << job.profile;
}

TEST_F(Profile, GivesEachSampleTheNameThatItsThreadHadThen) {
  const Job job = profile_job(default_jdk, "rename", {"-i", "1ms", "-I", "Planted.spin"});
  std::set<std::string> names;
  for (const Json& stack : objects_of("profile_stack", job.profile)) {
    const auto name = *names.insert(stack.at("name")).first;
    EXPECT_THAT(stack.at("frames").dump(), HasSubstr("Planted." + name + "("));
  }
  EXPECT_EQ(names.size(), 2);
}

TEST_F(Profile, KeepsTwoThousandFramesAndMarksADeeperStackAsCut) {
  const Job job = profile_job(default_jdk, "recurse", {"-i", "2ms", "-I", "Planted.spin"});
  std::set<std::string> roots;
  for (const Json& stack : objects_of("profile_stack", job.profile)) {
    const auto frames = stack.at("frames").get<std::vector<std::string>>();
    roots.insert(frames.back().substr(0, frames.back().find('(')));
    EXPECT_GT(frames.size(), frames.back() == "[cut]" ? 2048 : 2000);
  }
  EXPECT_THAT(roots, testing::IsSupersetOf({"[cut]", "java.lang.Thread.run"}));
}

TEST_F(Profile, DuringGcKeepsOnlyThePauses) {
  const Job job = profile_job(default_jdk, "collect", {"--during", "gc", "-i", "200us"}, {"-XX:+UseSerialGC"});
  const double all = sum_of(job.profile, "count");
  EXPECT_GT(sum_of(job.profile, "count", "VMThread::run") / all, 0.5);
  EXPECT_LT(sum_of(job.profile, "count", "Planted.spin") / all, 0.02);
}

TEST_F(Profile, DuringReachFindsTheLoopThatHasNoPoll) {
  Child jvm(default_jdk.java({"-XX:+UseParallelGC", "-Xbatch"}, {"SlowPauses"}));
  jvm.await_out("ready\n");
  jvm.ask("loop 100");
  Watch watch("profile", jvm, {"--during", "reach", "--java-threads"});
  jvm.ask("gc 5");
  const std::string profile = watch.stop();
  EXPECT_GT(sum_of(profile, "count", "SlowPauses.crunch") / sum_of(profile, "count"), 0.8) << profile;
}

TEST_F(Profile, ReplaysARecordingOrAnyStretchOfIt) {
  const Scratch scratch;
  Child jvm(default_jdk.java({}, {"Planted"}));
  jvm.await_out("ready\n");
  Child record(jvmscope({"record", jvm.pid_text(), "-o", scratch / "r.jvms"}));
  record.await_err("recording");
  jvm.ask("rest");
  jvm.ask("allocate");
  ASSERT_EQ(record.interrupt().status, 0);

  const auto replay = [&](const Arguments& options) {
    return run(jvmscope(Arguments{"profile", scratch / "r.jvms", "--format", "json"} + options));
  };
  EXPECT_GT(sum_of(replay({}).out, "count", "Planted.spin"), 3);
  EXPECT_GT(sum_of(replay({"-e", "alloc", "--from", "1s"}).out, "total_bytes", "Planted.allocate"), 2e9);
  EXPECT_EQ(sum_of(replay({"--to", "0.9s"}).out, "count", "Planted.spin"), 0);
  EXPECT_THAT(replay({"-e", "lock"}).err, HasSubstr("only alloc, cpu"));
}

TEST_F(Profile, NamesWhatIsWrongWithItsOptions) {
  Child jvm(default_jdk.java({}, {"Planted"}));
  jvm.await_out("ready\n");
  const std::map<std::string, Arguments> options_by_complaint{
      {"no event \"cpus\"", {"-e", "cpus"}},
      {"shortest interval", {"-i", "10"}},
      {"--during is for", {"-e", "lock", "--during", "gc"}},
      {"does not write .svg", {"-o", "flames.svg"}},
  };
  for (const auto& [complaint, options] : options_by_complaint) {
    const Outcome outcome = run(jvmscope(Arguments{"profile", jvm.pid_text(), "-d", "0.1"} + options));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(complaint));
  }
}

}  // namespace
}  // namespace jvmscope::tests
