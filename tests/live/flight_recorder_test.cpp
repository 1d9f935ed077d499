// `record --all`, `--keep` and `--on-pause` on running JVMs.
#include <gmock/gmock.h>

#include <csignal>

#include "tests/support/jdk.hpp"
#include "tests/support/pid_namespace.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

std::vector<Json> replay(const std::string& view, std::string_view type, const std::string& path) {
  const Outcome outcome = run(jvmscope({view, path, "--format", "json"}));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(objects_of("loss", outcome.out), testing::IsEmpty());
  return objects_of(type, outcome.out);
}

std::string next_saved(Child& recorder) {
  recorder.await_err("wrote ");
  const std::string line = recorder.read_err_line();
  return line.substr(0, line.find(", "));
}

TEST(FlightRecorder, AllFollowsJvmsAsTheyComeAndGo) {
  REQUIRE_ROOT();
  const Scratch scratch;
  const PidNamespace host;
  Child recorder(host.inside(jvmscope({"record", "--all", "-o", scratch / "all.jvms"})));
  std::set<int> pids;
  for (int i = 0; i < 2; ++i) {
    // As a start script does, it is something else first.
    Child jvm(host.inside(Arguments{"sh", "-c", R"(sleep 0.6; exec "$@")", "sh"} + default_jdk.java({}, {"Churn"})));
    jvm.await_out("ready\n");
    const std::string pid = PidNamespace::inner_pid(jvm);
    pids.insert(std::stoi(pid));
    recorder.await_err("recording JVM " + pid);
    jvm.ask("gc");
    jvm.finish();
    recorder.await_err("JVM " + pid + " has exited");
  }
  PidNamespace::signal(recorder, SIGINT);
  EXPECT_EQ(recorder.finish().status, 0);

  std::set<int> collected;
  for (const Json& pause : replay("gc", "pause", scratch / "all.jvms")) {
    if (pause["cause"] == "System.gc()") collected.insert(pause["pid"].get<int>());
  }
  EXPECT_EQ(collected, pids);
}

TEST(FlightRecorder, SavesAroundASlowPauseOnASignalAndAtTheEnd) {
  REQUIRE_ROOT();
  const Scratch scratch;
  Child jvm(default_jdk.java({"-XX:+UseSerialGC", "-Xms1g"}, {"SlowPauses"}));
  jvm.await_out("ready\n");
  jvm.ask("keep 200");
  Child recorder(jvmscope(
      {"record", jvm.pid_text(), "--keep", "4s", "--on-pause", "50ms", "-i", "200ms", "-o", scratch / "last.jvms"}));
  recorder.await_err("recording JVM");
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));

  jvm.ask("gc 1");
  const std::string around = next_saved(recorder);
  const Json pause = named(replay("gc", "pause", around), "Full");
  EXPECT_GT(replay("top", "interval", around).back()["time_ns"], pause["time_ns"]) << "it has the aftermath too";

  recorder.signal(SIGUSR1);
  EXPECT_NE(next_saved(recorder), around);
  EXPECT_EQ(recorder.interrupt().status, 0);
  named(replay("top", "thread", scratch / "last.jvms"), "main");
}

}  // namespace
}  // namespace jvmscope::tests
