// The pauses, phases and stalls of every collector against the JVM's own log, and what is left of them in a build that
// has been stripped.
#include <gmock/gmock.h>

#include <fstream>

#include "tests/support/linked_jdk.hpp"
#include "tests/support/safepoint_log.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

struct Collector {
  Jdk jdk;
  std::string name;
  Arguments flags;
};

std::vector<Collector> every_collector() {
  const Arguments experimental{"-XX:+UnlockExperimentalVMOptions"};
  std::vector<Collector> all{
      {{8}, "CMS", {"-XX:+UseConcMarkSweepGC", "-XX:+ExplicitGCInvokesConcurrent"}},
      {{11}, "CMS", {"-XX:+UseConcMarkSweepGC", "-XX:+ExplicitGCInvokesConcurrent"}},
      {{11}, "ZGC", experimental + Arguments{"-XX:+UseZGC"}},
      {{21}, "GenerationalZGC", {"-XX:+UseZGC", "-XX:+ZGenerational"}},
      {{25}, "GenerationalShenandoah", {"-XX:+UseShenandoahGC", "-XX:ShenandoahGCMode=generational"}},
  };
  for (const Jdk jdk : all_jdks) {
    for (const std::string name : {"Serial", "Parallel", "G1"}) all.push_back({jdk, name, {"-XX:+Use" + name + "GC"}});
    if (jdk.release < 17) continue;
    all.push_back({jdk, "ZGC", {"-XX:+UseZGC"}});
    all.push_back({jdk, "Shenandoah", {"-XX:+UseShenandoahGC"}});
  }
  return all;
}

/// Every time that a log gives for `name`, in order: "Name 1.234ms", "[Name, 0.0012340 secs]" or a worker's maximum.
std::vector<double> logged_times(const std::string& log, const std::string& name, bool by_worker) {
  std::vector<double> times_ns;
  for (size_t at = 0; (at = log.find(name, at)) != std::string::npos; at += name.size()) {
    const std::string rest = log.substr(at + name.size(), log.find('\n', at) - at - name.size());
    const size_t before = log.find_last_not_of(' ', at - 1);
    if (std::string_view(")[:\n").find(log[before]) == std::string_view::npos) continue;
    double value = 0;
    int length = 0;
    if (by_worker) {
      const size_t most = rest.find("Max:");
      if (rest.starts_with(" (ms):") && most != std::string::npos)
        times_ns.push_back(std::stod(rest.substr(most + 4)) * 1e6);
    } else if (std::sscanf(rest.c_str(), " %lfms%n", &value, &length) == 1 && length > 0) {
      times_ns.push_back(value * 1e6);
    } else if (std::sscanf(rest.c_str(), ", %lf secs%n", &value, &length) == 1 && length > 0) {
      times_ns.push_back(value * 1e9);
    }
  }
  return times_ns;
}

class Collectors : public testing::TestWithParam<Collector> {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    REQUIRE_JDK(GetParam().jdk);
  }

  std::string watch(const Arguments& flags, const Arguments& commands) {
    const Arguments heap{"-Xms128m", "-Xmx128m"};
    const Outcome outcome =
        run(jvmscope(Arguments{"gc", "--format", "json", "--"} +
                     GetParam().jdk.java(GetParam().flags + heap + flags, Arguments{"Churn"} + commands)));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(objects_of("loss", outcome.out), testing::IsEmpty());
    return outcome.out;
  }

  Scratch scratch;
  const Arguments work{"allocate 300", "gc", "allocate 100", "gc"};
};

INSTANTIATE_TEST_SUITE_P(Of, Collectors, testing::ValuesIn(every_collector()),
                         [](const auto& test) { return testing::PrintToString(test.param.jdk) + test.param.name; });

TEST_P(Collectors, HaveThePausesAndThePhaseTimesOfTheirLogs) {
  const Jdk jdk = GetParam().jdk;
  const std::string details = scratch / "details.log";
  const Arguments detail_flags =
      jdk.release == 8 ? Arguments{} : Arguments{"-Xlog:gc+phases*=debug,gc=debug:file=" + details + ":none"};
  std::string output = watch(safepoint_log_flags(jdk, scratch / "gc.log") + detail_flags, work);

  std::vector<Json> pauses = objects_of("pause", output);
  const std::vector<LoggedSafepoint> logged = read_safepoint_log(scratch / "gc.log");
  ASSERT_EQ(pauses.size(), logged.size());
  for (size_t i = 0; i < pauses.size(); ++i) {
    EXPECT_NEAR(pauses[i]["total_ns"].get<double>(), logged[i].total_ns, std::max(logged[i].total_ns * 0.05, 300e3));
    // ZGC logs its pauses among the phases, and not here.
    const bool of_zgc =
        GetParam().name.ends_with("ZGC") && pauses[i]["operation"].get<std::string>().find_first_of("XZ") == 0;
    EXPECT_EQ(pauses[i]["is_gc"], logged[i].gc_ns.has_value() || of_zgc) << pauses[i];
  }

  // JDK 8 has one log, which cannot be both plain and detailed.
  if (jdk.release == 8)
    pauses = objects_of("pause", output = watch({"-Xloggc:" + details, "-XX:+PrintGCDetails"}, work));
  std::map<std::pair<std::string, bool>, std::vector<double>> measured;
  for (const Json& pause : pauses) {
    if (pause["is_gc"] && GetParam().name.ends_with("ZGC"))
      measured[{"Pause " + pause["name"].get<std::string>(), false}].push_back(pause["gc_ns"]);
    for (const Json& phase : pause["phases"])
      measured[{phase["name"], !phase["worker_ns"].is_null()}].push_back(phase["total_ns"]);
  }
  const std::string log = read_file(details).value();
  size_t compared = 0;
  size_t close = 0;
  std::string far;
  for (const auto& [phase, times_ns] : measured) {
    const std::vector<double> truth = logged_times(log, phase.first, phase.second);
    // Some phases are never logged, and some only in some pauses, so that they cannot be paired.
    for (size_t i = 0; truth.size() == times_ns.size() && i < truth.size(); ++i, ++compared) {
      if (std::abs(times_ns[i] - truth[i]) <= std::max(truth[i] * 0.05, 300e3)) {
        ++close;
      } else {
        far += fmt::format("{}: {} against {}\n", phase.first, times_ns[i], truth[i]);
      }
    }
  }
  // The JVM writes a line between reading its clock and passing the probe, and may lose its CPU there.
  EXPECT_GE(close + 1, compared) << far;
  // Shenandoah logs no phase of a pause, and the simple collectors of JDK 8 log none at all.
  const std::string& name = GetParam().name;
  const bool logs_phases = jdk.release > 8 ? !name.ends_with("Shenandoah") : name == "G1" || name == "CMS";
  EXPECT_TRUE(compared >= 2 || !logs_phases);
  EXPECT_TRUE(!measured.empty() || !name.ends_with("Shenandoah"));
}

class ConcurrentCollectors : public Collectors {};

INSTANTIATE_TEST_SUITE_P(Of, ConcurrentCollectors,
                         testing::Values(Collector{{17}, "ZGC", {"-XX:+UseZGC"}},
                                         Collector{{21}, "ZGC", {"-XX:+UseZGC"}},
                                         Collector{{25}, "ZGC", {"-XX:+UseZGC"}}),
                         [](const auto& test) { return testing::PrintToString(test.param.jdk) + test.param.name; });

TEST_P(ConcurrentCollectors, HaveTheStallsAndConcurrentPhasesOfTheirLogs) {
  const std::string output = watch({"-Xms48m", "-Xmx48m", "-XX:ZAllocationSpikeTolerance=0.01",
                                    "-Xlog:gc,gc+phases:file=" + scratch / "gc.log" + ":none"},
                                   {"allocate 2000", "gc"});
  const std::string log = "\n" + read_file(scratch / "gc.log").value();

  // Now and then a compiler thread allocates, and stalls too.
  std::vector<Json> stalls = objects_of("stall", output);
  std::erase_if(stalls,
                [](const Json& stall) { return stall["thread"].is_null() || stall["thread"]["name"] != "main"; });
  const std::vector<double> logged = logged_times(log, "Allocation Stall (main)", false);
  ASSERT_FALSE(logged.empty());
  ASSERT_EQ(stalls.size(), logged.size()) << output << log;
  for (size_t i = 0; i < stalls.size(); ++i) {
    EXPECT_NEAR(stalls[i]["total_ns"].get<double>(), logged[i], 1000);
    EXPECT_EQ(stalls[i]["thread"]["name"], "main");
  }

  // A phase that the JVM's exit cuts short is not logged.
  std::vector<Json> marks = objects_of("concurrent_phase", output);
  std::erase_if(marks, [](const Json& phase) { return phase["name"] != "Concurrent Mark"; });
  const std::vector<double> logged_marks = logged_times(log, "Concurrent Mark", false);
  ASSERT_GE(marks.size(), logged_marks.size());
  ASSERT_LE(marks.size(), logged_marks.size() + 2);
  double marking_ns = 0;
  double cpu_ns = 0;
  double logged_marking_ns = 0;
  for (size_t i = 0; i < logged_marks.size(); ++i) {
    marking_ns += marks[i]["total_ns"].get<double>();
    cpu_ns += marks[i]["cpu_ns"].get<double>();
    logged_marking_ns += logged_marks[i];
  }
  EXPECT_NEAR(marking_ns, logged_marking_ns, logged_marking_ns * 0.05 + 300e3 * static_cast<double>(marks.size()));
  EXPECT_GT(cpu_ns, marking_ns * 0.1);
  EXPECT_LT(cpu_ns, marking_ns * static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN)));
}

TEST(Shenandoah, AThreadThatOutrunsItHasStallsAsLongAsItWasStopped) {
  REQUIRE_ROOT();
  const Scratch scratch;
  Child jvm(default_jdk.java(
      {"-XX:+UseShenandoahGC", "-Xms64m", "-Xmx64m", "-XX:+UnlockExperimentalVMOptions", "-XX:-ShenandoahPacing"},
      {"Churn"}));
  jvm.await_out("ready\n");
  Watch gc("gc", jvm, {"--save", scratch / "run.jvms"});
  jvm.ask("allocate 2000");
  double stalled_ns = 0;
  for (const Json& stall : objects_of("stall", gc.stop())) stalled_ns += stall["total_ns"].get<double>();

  const Json main =
      named(objects_of("pool_summary", run(jvmscope({"top", scratch / "run.jvms", "--format", "json"})).out), "main");
  EXPECT_GT(stalled_ns, 5e6);
  EXPECT_LE(stalled_ns, share_of(main, {"safepoint", "runqueue"}) * total_ns(main) * 1.05);
}

/// A JDK whose libjvm.so the test cuts down.
class Tiers : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  void objcopy(const Arguments& arguments) { ASSERT_EQ(run(Arguments{"objcopy"} + arguments).status, 0); }
  void strip_all() {
    objcopy({"--strip-all", "--remove-section=.note.stapsdt", "--remove-section=.gnu_debuglink", libjvm});
  }

  /// The GC pauses, after checking the tier and that every safepoint is the log's.
  std::vector<Json> collections_in_tier(const std::string& tier) {
    Child jvm(jdk.java(
        Arguments{"-XX:+UseParallelGC", "-Xmx96m", "-Xmn24m"} + safepoint_log_flags(default_jdk, scratch / "gc.log"),
        {"Churn"}));
    jvm.await_out("ready\n");
    Watch gc("gc", jvm);
    const size_t earlier = read_safepoint_log(scratch / "gc.log").size();
    for (const char* step : {"allocate 200", "dump", "gc"}) jvm.ask(step);
    jvm.finish();
    const std::string output = gc.finish().out;
    EXPECT_EQ(objects_of("jvm", output).at(0)["tier"], tier);

    std::vector<Json> pauses = objects_of("pause", output);
    const std::vector<LoggedSafepoint> logged = read_safepoint_log(scratch / "gc.log");
    EXPECT_EQ(pauses.size(), logged.size() - earlier);
    for (size_t i = 0; i < std::min(pauses.size(), logged.size() - earlier); ++i) {
      const LoggedSafepoint& truth = logged[earlier + i];
      EXPECT_EQ(pauses[i]["is_gc"], truth.gc_ns.has_value());
      // Without symbols, the end is seen only after the JVM has written the line.
      EXPECT_NEAR(pauses[i]["total_ns"].get<double>(), truth.total_ns, tier == "usdt" ? 5e6 : 1) << i;
    }
    std::erase_if(pauses, [](const Json& pause) { return !pause["is_gc"]; });
    EXPECT_GT(pauses.size(), 5);
    EXPECT_EQ(pauses.at(0)["cause"], "Allocation Failure");
    EXPECT_EQ(pauses.back()["name"], "Full");
    return pauses;
  }

  Scratch scratch;
  LinkedJdk jdk;
  const std::string libjvm = jdk.libjvm();
};

TEST_F(Tiers, WithNeitherProbesNorSymbolsPausesComeFromCounters) {
  strip_all();
  objcopy({"--remove-section=.note.gnu.build-id", libjvm});
  for (const Json& pause : collections_in_tier("counters")) {
    for (const char* key : {"phases", "threads", "verdict", "operation", "heap_before_bytes"})
      EXPECT_TRUE(pause[key].is_null()) << key;
  }
}

TEST_F(Tiers, WithProbesAloneThereAreVerdictsAndNoPhases) {
  objcopy({"--strip-all", "--remove-section=.gnu_debuglink", "--remove-section=.note.gnu.build-id", libjvm});
  const Json pause = collections_in_tier("usdt").at(0);
  EXPECT_EQ(pause["operation"], "ParallelGCFailedAllocation");
  EXPECT_EQ(pause["requester"]["name"], "main");
  EXPECT_TRUE(pause["verdict"].is_string());
  EXPECT_TRUE(pause["phases"].is_null());
}

TEST_F(Tiers, ADebugFileBringsTheSymbolsBack) {
  objcopy({"--only-keep-debug", libjvm, libjvm + ".debug"});
  strip_all();
  objcopy({"--add-gnu-debuglink=" + libjvm + ".debug", libjvm});
  named(collections_in_tier("symbols").at(0)["phases"], "Scavenge");
}

TEST_F(Tiers, TheDebugFileOfAnotherBuildIsNotUsed) {
  objcopy({"--remove-section=.note.gnu.build-id", libjvm});
  objcopy({"--only-keep-debug", libjvm, libjvm + ".debug"});
  strip_all();
  objcopy({"--add-gnu-debuglink=" + libjvm + ".debug", libjvm});
  std::ofstream(libjvm + ".debug", std::ios::app) << "changed";
  collections_in_tier("counters");
}

TEST_F(Tiers, ADebugFileIsFoundByBuildIdInTheJvmsOwnRoot) {
  objcopy({"--only-keep-debug", libjvm, scratch / "symbols"});
  strip_all();
  const std::string script =
      R"(id=$(readelf -n "$0/symbols" 2>/dev/null | sed -n 's/.*Build ID: //p') && mkdir -p /usr/lib/debug &&
      mount -t tmpfs none /usr/lib/debug && folder=/usr/lib/debug/.build-id/$(echo "$id" | cut -c-2) && mkdir -p "$folder" &&
      cp "$0/symbols" "$folder/$(echo "$id" | cut -c3-).debug" && exec "$@")";
  Child jvm(Arguments{"unshare", "--mount", "sh", "-c", script, scratch.path()} + jdk.java({}, {"Churn"}));
  jvm.await_out("ready\n");
  EXPECT_EQ(objects_of("jvm", Watch("gc", jvm).stop()).at(0)["tier"], "symbols");
}

}  // namespace
}  // namespace jvmscope::tests
