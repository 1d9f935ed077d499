// Real JVMs write the logs, with faults planted in them or none, and the program reads them.
#include <gmock/gmock.h>

#include <csignal>
#include <fstream>
#include <numeric>
#include <regex>
#include <set>
#include <thread>

#include "tests/support/jdk.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

using testing::Contains;
using testing::IsEmpty;
using testing::Not;

constexpr double megabyte = 1 << 20;

Arguments words(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

struct Jvm {
  Jdk jdk;
  std::string collector;

  Arguments flags() const { return {"-XX:+UnlockExperimentalVMOptions", "-XX:+Use" + collector + "GC"}; }
  bool stops_the_world() const { return collector != "Z" && collector != "Shenandoah"; }

  /// HeapFaults, writing a log with every detail.
  Arguments command(const std::string& log, const std::string& more_flags, const std::string& settings) const {
    const Arguments logging = jdk.release == 8
                                  ? words(
                                        "-XX:+PrintGCDetails -XX:+PrintGCDateStamps -XX:+PrintTenuringDistribution "
                                        "-XX:+PrintGCApplicationStoppedTime -Xloggc:" +
                                        log)
                                  : Arguments{"-Xlog:gc*,gc+age=trace,safepoint:file=" + log};
    return jdk.java(flags() + logging + words(more_flags), words("HeapFaults " + settings));
  }
};

std::ostream& operator<<(std::ostream& out, const Jvm& jvm) {
  return out << jvm.jdk << "_" << jvm.collector;
}

std::vector<Jvm> every_collector() {
  std::vector<Jvm> jvms;
  for (const Jdk jdk : all_jdks) {
    for (const char* collector : {"Serial", "Parallel", "G1"}) jvms.push_back({jdk, collector});
    if (jdk.release <= 11) jvms.push_back({jdk, "ConcMarkSweep"});
    if (jdk.release >= 11) jvms.push_back({jdk, "Z"});
    if (jdk.release >= 17) jvms.push_back({jdk, "Shenandoah"});
  }
  return jvms;
}

std::string report(const Arguments& source_and_options) {
  const Outcome outcome = run(jvmscope(Arguments{"gc", "--format", "json"} + source_and_options));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

Json summary_of(const std::string& output) {
  return objects_of("gc_summary", output).at(0);
}

Arguments finding_ids(const std::string& output) {
  Arguments ids;
  for (const Json& finding : objects_of("finding", output)) ids.push_back(finding["id"]);
  return ids;
}

/// The time of each pause in seconds, by patterns that hold for these flags, and share nothing with the parser.
std::vector<double> pauses_by_pattern(const std::string& log, bool unified) {
  const std::regex pattern(unified ? R"( Pause .* ([0-9.]+)ms$)"
                                   : R"((?:K\)\]?|M\)|^|secs\]), ([0-9.]+) secs\](?: \[Times.*)?$)");
  std::vector<double> pauses;
  std::ifstream lines(log);
  std::smatch match;
  for (std::string line; std::getline(lines, line);) {
    const bool likely = line.find(unified ? " Pause " : " secs]") != std::string::npos;
    if (likely && std::regex_search(line, match, pattern)) pauses.push_back(std::stod(match[1]) / (unified ? 1000 : 1));
  }
  return pauses;
}

class LogOfAHealthyJvm : public testing::TestWithParam<Jvm> {};
INSTANTIATE_TEST_SUITE_P(Gc, LogOfAHealthyJvm, testing::ValuesIn(every_collector()), testing::PrintToStringParamName());

TEST_P(LogOfAHealthyJvm, GivesItsPausesAndWhatItAllocatedAndNoFinding) {
  const Jvm& jvm = GetParam();
  REQUIRE_JDK(jvm.jdk);
  const Scratch scratch;
  const std::string log = scratch / "gc.log";
  // The concurrent collectors need time and room to keep ahead of the application.
  const Outcome workload =
      run(jvm.stops_the_world() ? jvm.command(log, "-Xms128m -Xmx128m -Xmn16m", "allocate=800 keep=4")
                                : jvm.command(log, "-Xms512m -Xmx512m", "allocate=600 keep=4 pace=600"));
  ASSERT_EQ(workload.status, 0) << workload.err;

  const std::string output = report({log});
  const Json summary = summary_of(output);
  const std::vector<double> pauses = pauses_by_pattern(log, jvm.jdk.release > 8);
  ASSERT_GE(pauses.size(), 3);
  EXPECT_EQ(summary["pauses"], pauses.size());
  EXPECT_NEAR(summary["total_pause_ns"].get<double>() / 1e9, std::accumulate(pauses.begin(), pauses.end(), 0.0), 1e-6);
  EXPECT_NEAR(summary["max_pause_ns"].get<double>() / 1e9, std::ranges::max(pauses), 1e-6);
  EXPECT_GE(summary["stopped_ns"], summary["total_pause_ns"]);
  EXPECT_EQ(summary["collector"], jvm.collector == "Z"               ? "ZGC"
                                  : jvm.collector == "ConcMarkSweep" ? "CMS"
                                                                     : jvm.collector);
  EXPECT_THAT(objects_of("loss", output), IsEmpty());
  EXPECT_THAT(objects_of("finding", output), IsEmpty());

  // No log shows what was allocated after its last collection, which is up to one eden.
  EXPECT_EQ(summary["allocated_is_estimate"], !jvm.stops_the_world());
  const double allocated = std::stod(workload.out);
  if (jvm.stops_the_world()) {
    EXPECT_NEAR(summary["allocated_bytes"].get<double>(), allocated - 8 * megabyte, 8 * megabyte + allocated / 100);
  }
}

class LogOfAConcurrentCollector : public testing::TestWithParam<Jvm> {};
INSTANTIATE_TEST_SUITE_P(Gc, LogOfAConcurrentCollector,
                         testing::Values(Jvm{{17}, "Z"}, Jvm{{25}, "Z"}, Jvm{{25}, "Shenandoah"}),
                         testing::PrintToStringParamName());

TEST_P(LogOfAConcurrentCollector, GivesItsLiveSetAndAboutWhatItAllocated) {
  REQUIRE_JDK(GetParam().jdk);
  const Scratch scratch;
  const Outcome workload =
      run(GetParam().command(scratch / "gc.log", "-Xms512m -Xmx512m", "allocate=1000 keep=32 collect=200 pace=1000"));
  const Json summary = summary_of(report({scratch / "gc.log"}));
  EXPECT_NEAR(summary["allocated_bytes"].get<double>() / std::stod(workload.out), 1, 0.15);
  EXPECT_NEAR(summary["live_bytes"].get<double>() / megabyte, 36, 5);
}

/// A run with a fault, and the same run with one change that removes it. Later flags override earlier ones.
struct Fault {
  std::string id;
  Jvm jvm;
  std::string flags;
  std::string settings;
  std::string curing_flags;
  std::string curing_settings{};
};

std::ostream& operator<<(std::ostream& out, const Fault& fault) {
  return out << fault.id << "_" << fault.jvm;
}

const std::string small_heap = "-Xms64m -Xmx64m ";
const std::string roomy_heap = "-Xms512m -Xmx512m ";

const std::vector<Fault> faults{
    {"growing_live_set",
     {{8}, "Parallel"},
     "-Xms128m -Xmx128m -Xmn16m",
     "allocate=1500 leak=45 linger=6000",
     "",
     "leak=0 keep=30"},
    {"growing_live_set",
     {{21}, "G1"},
     "-Xms128m -Xmx128m -Xmn16m -XX:-G1UseAdaptiveIHOP -XX:InitiatingHeapOccupancyPercent=10",
     "allocate=1200 leak=50 linger=3000 pace=1200",
     "",
     "leak=0 keep=30"},
    {"class_leak",
     {{11}, "G1"},
     "-Xms128m -Xmx128m -XX:MetaspaceSize=4m",
     "allocate=400 load=40 hold=1 collect=40",
     "",
     "hold=0"},
    {"metaspace_threshold",
     {{17}, "Serial"},
     "-Xms128m -Xmx128m -XX:MetaspaceSize=4m",
     "allocate=100 load=40",
     "-XX:MetaspaceSize=256m"},
    {"heap_too_small",
     {{17}, "Serial"},
     small_heap + "-Xmn8m",
     "allocate=300 keep=48 linger=2000",
     "-Xms160m -Xmx160m",
     "allocate=1000"},
    {"concurrent_mode_failure",
     {{8}, "ConcMarkSweep"},
     small_heap + "-Xmn16m -XX:CMSInitiatingOccupancyFraction=99 -XX:+UseCMSInitiatingOccupancyOnly",
     "allocate=400 keep=30 linger=8000",
     roomy_heap},
    {"concurrent_mode_failure",
     {{21}, "Shenandoah"},
     "-Xmx32m -XX:-ShenandoahPacing",
     "allocate=500 keep=16",
     roomy_heap,
     "allocate=200"},
    {"evacuation_failure", {{17}, "G1"}, small_heap + "-Xmn32m", "allocate=300 keep=30 linger=16000", roomy_heap},
    {"evacuation_failure", {{25}, "G1"}, small_heap + "-Xmn32m", "allocate=300 keep=30 linger=16000", roomy_heap},
    {"promotion_failure", {{8}, "Serial"}, small_heap + "-Xmn32m", "allocate=1000 keep=22 burst=28", roomy_heap},
    {"allocation_stalls", {{21}, "Z"}, "-Xmx32m", "allocate=1000 keep=8", roomy_heap, "allocate=200 pace=500"},
    {"explicit_gc", {{25}, "Parallel"}, small_heap, "allocate=200 collect=50", "-XX:+DisableExplicitGC"},
    {"explicit_gc", {{8}, "G1"}, small_heap, "allocate=200 collect=50", "", "collect=0"},
    {"humongous_allocation", {{21}, "G1"}, small_heap, "allocate=500 array=600", "-XX:G1HeapRegionSize=4m"},
    {"premature_promotion", {{11}, "Parallel"}, "-Xms128m -Xmx128m -Xmn16m", "allocate=1500 linger=6000", "-Xmn96m"},
    {"survivor_overflow",
     {{8}, "Serial"},
     "-Xms128m -Xmx128m -Xmn32m",
     "allocate=600 linger=5000",
     "-XX:SurvivorRatio=2"},
    {"survivor_overflow",
     {{25}, "Serial"},
     "-Xms128m -Xmx128m -Xmn32m",
     "allocate=600 linger=5000",
     "-XX:SurvivorRatio=2"},
    {"heap_resizing", {{17}, "Serial"}, "-Xms4m -Xmx256m", "allocate=100 keep=60", "-Xms256m"},
};

void expect_jvm_accepts_the_advice(const Jvm& jvm, const std::string& output) {
  const std::regex flag(R"(-(XX:[-+]?\w+(=\w+)?|Xm[xsn]\w+|Xlog:async))");
  for (const Json& finding : objects_of("finding", output)) {
    const std::string advice = finding["advice"];
    Arguments flags(std::sregex_token_iterator(advice.begin(), advice.end(), flag), {});
    // Where the log does not give a flag's value, the advice gives only a direction.
    for (std::string& named : flags) named += std::regex_match(named, std::regex(R"(-XX:\w+)")) ? "=2" : "";
    const Outcome outcome = run(jvm.jdk.java(jvm.flags() + flags, {"-version"}));
    EXPECT_THAT(flags, Not(IsEmpty())) << advice;
    EXPECT_EQ(outcome.status, 0) << advice << outcome.err;
    EXPECT_THAT(outcome.err, Not(testing::ContainsRegex("deprecated|Ignoring|ignoring"))) << advice;
  }
}

class PlantedFault : public testing::TestWithParam<Fault> {
 protected:
  std::string report_of(const std::string& flags, const std::string& settings) {
    const Scratch scratch;
    const Outcome workload = run(GetParam().jvm.command(scratch / "gc.log", flags, settings));
    EXPECT_EQ(workload.status, 0) << workload.err;
    return report({scratch / "gc.log", "--summary"});
  }
};
INSTANTIATE_TEST_SUITE_P(Gc, PlantedFault, testing::ValuesIn(faults), testing::PrintToStringParamName());

TEST_P(PlantedFault, IsFoundWithAdviceThatTheJvmAccepts) {
  const Fault& fault = GetParam();
  REQUIRE_JDK(fault.jvm.jdk);
  const std::string output = report_of(fault.flags, fault.settings);
  EXPECT_THAT(finding_ids(output), Contains(fault.id)) << output;
  expect_jvm_accepts_the_advice(fault.jvm, output);
}

TEST_P(PlantedFault, IsNotFoundOnceItIsCured) {
  const Fault& fault = GetParam();
  REQUIRE_JDK(fault.jvm.jdk);
  const std::string output =
      report_of(fault.flags + " " + fault.curing_flags, fault.curing_settings + " " + fault.settings);
  EXPECT_THAT(finding_ids(output), Not(Contains(fault.id))) << output;
}

class FaultOfALiveJvm : public testing::TestWithParam<Fault> {};

/// One of each kind, but for those that only a log tells of.
std::vector<Fault> faults_that_a_capture_shows() {
  std::set<std::string> left_out{"promotion_failure", "evacuation_failure", "allocation_stalls"};
  std::vector<Fault> shown;
  std::ranges::copy_if(faults, std::back_inserter(shown),
                       [&](const Fault& fault) { return left_out.insert(fault.id).second; });
  return shown;
}
INSTANTIATE_TEST_SUITE_P(Gc, FaultOfALiveJvm, testing::ValuesIn(faults_that_a_capture_shows()),
                         testing::PrintToStringParamName());

TEST_P(FaultOfALiveJvm, IsFoundWithoutItsLog) {
  const Fault& fault = GetParam();
  REQUIRE_ROOT();
  REQUIRE_JDK(fault.jvm.jdk);
  // Some of these are over in a tenth of a second, so they begin only when the JVM is being read.
  Child workload(
      fault.jvm.jdk.java(fault.jvm.flags() + words(fault.flags), words("HeapFaults wait=1 " + fault.settings)));
  workload.await_out("ready");
  Watch gc("gc", workload, {"--summary", "--interval", "10ms"});
  workload.finish();
  const std::string output = gc.finish().out;
  EXPECT_THAT(finding_ids(output), Contains(fault.id)) << output;
  expect_jvm_accepts_the_advice(fault.jvm, output);
}

TEST(GcFindings, ShowRealTimeAboveCpuTimeOnlyWhenTheJvmIsFrozenInItsPauses) {
  const Jvm jvm{default_jdk, "Serial"};
  for (const bool frozen : {true, false}) {
    const Scratch scratch;
    // It spends nearly all its time in full collections, so that is where a signal finds it.
    Child workload(jvm.command(scratch / "gc.log", "-Xms256m -Xmx256m", "allocate=150 keep=100 collect=1"));
    const auto collections = [&] { return pauses_by_pattern(scratch / "gc.log", true).size(); };
    for (size_t round = 1; frozen && round <= 4; ++round) {
      for (const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(30); collections() < 5 * round;) {
        ASSERT_LT(std::chrono::steady_clock::now(), limit);
      }
      workload.signal(SIGSTOP);
      std::this_thread::sleep_for(std::chrono::milliseconds(250));  // The fault itself, not a wait.
      workload.signal(SIGCONT);
    }
    workload.finish();
    const std::string output = report({scratch / "gc.log", "--summary"});
    EXPECT_EQ(std::ranges::count(finding_ids(output), "real_above_cpu"), frozen ? 1 : 0) << output;
    if (frozen) expect_jvm_accepts_the_advice(jvm, output);
  }
}

class LogAndCapture : public testing::TestWithParam<Jvm> {};
INSTANTIATE_TEST_SUITE_P(Gc, LogAndCapture,
                         testing::Values(Jvm{{8}, "ConcMarkSweep"}, Jvm{{8}, "G1"}, Jvm{{11}, "Parallel"},
                                         Jvm{{17}, "G1"}, Jvm{{17}, "Serial"}, Jvm{{21}, "Parallel"}, Jvm{{25}, "G1"}),
                         testing::PrintToStringParamName());

TEST_P(LogAndCapture, AgreeOnAllocatedAndPromotedBytes) {
  REQUIRE_ROOT();
  REQUIRE_JDK(GetParam().jdk);
  const Scratch scratch;
  Child workload(
      GetParam().command(scratch / "gc.log", "-Xms192m -Xmx192m -Xmn32m", "wait=1 allocate=1000 linger=12000"));
  workload.await_out("ready");
  Child capture(jvmscope({"gc", workload.pid_text(), "--format", "json"}));
  capture.await_out("\"jvm\"");
  workload.finish();
  const std::string live = capture.finish().out;
  const std::string logged = report({scratch / "gc.log"});
  for (const char* key : {"allocated_bytes", "promoted_bytes"}) {
    const double ratio = summary_of(live)[key].get<double>() / summary_of(logged)[key].get<double>();
    RecordProperty(key, std::to_string(ratio));
    EXPECT_NEAR(ratio, 1, 0.02) << key;
  }
}

class SizingFromOneRun : public testing::TestWithParam<Jvm> {};
INSTANTIATE_TEST_SUITE_P(Gc, SizingFromOneRun,
                         testing::Values(Jvm{{8}, "ConcMarkSweep"}, Jvm{{17}, "Parallel"}, Jvm{{21}, "G1"},
                                         Jvm{{25}, "Serial"}),
                         testing::PrintToStringParamName());

TEST_P(SizingFromOneRun, PredictsTheIntervalOfARunWithTwiceTheYoungSpace) {
  REQUIRE_JDK(GetParam().jdk);
  const Scratch scratch;
  // A transaction is a megabyte.
  for (const std::string young : {"24m", "48m"}) {
    ASSERT_EQ(
        run(GetParam().command(scratch / young, "-Xms256m -Xmx256m -Xmn" + young, "allocate=1000 pace=500 linger=500"))
            .status,
        0);
  }
  const std::string output = report({scratch / "24m", "--rate", "500", "--young", "48m"});
  EXPECT_NEAR(objects_of("transaction", output).at(0)["allocated_bytes"].get<double>() / megabyte, 1, 0.1);

  const std::vector<Json> pauses = objects_of("pause", report({scratch / "48m"}));
  std::vector<double> times;
  for (const Json& pause : pauses) {
    if (pause["is_gc"]) times.push_back(pause["time_ns"]);
  }
  ASSERT_GE(times.size(), 5);
  const double actual = (times.back() - times.front()) / static_cast<double>(times.size() - 1);
  const double ratio = objects_of("sizing", output).at(1)["interval_ns"].get<double>() / actual;
  RecordProperty("predicted_over_actual", std::to_string(ratio));
  EXPECT_NEAR(ratio, 1, 0.1);
}

}  // namespace
}  // namespace jvmscope::tests
