// The commands as a user meets them: sources, errors, recordings, launching, and `prstat`.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>
#include <set>
#include <sstream>

#include "tests/support/every_view.hpp"
#include "tests/support/jdk.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const Arguments by_sudo_of_nobody{"env", "SUDO_UID=65534", "SUDO_GID=65534"};

class Churner : public Child {
 public:
  explicit Churner(const Jdk& jdk = default_jdk, const Arguments& prefix = {})
      : Child(prefix + jdk.java({"-Xmx64m", "-XX:+UseG1GC"}, {"Churn", "allocate 1"})) {
    await_out("ready\n");
  }
};

class Commands : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  static void expect_refusal(const Arguments& command, int status, const std::string& words) {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, status) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(words));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    EXPECT_EQ(outcome.out, "");
  }

  Scratch scratch;
};

TEST_F(Commands, WhatIsWrongIsSaidInOneLine) {
  const Churner jvm;
  const std::string own_pid = std::to_string(getpid());
  expect_refusal(jvmscope({"top", "4194304"}), 1, "there is no process 4194304");
  expect_refusal(jvmscope({"gc", own_pid}), 1, "is not a JVM");
  expect_refusal(jvmscope({"top", "NoSuchMainClass"}), 1, "no JVM with that in its main class");
  expect_refusal(jvmscope({"top", scratch.write("notes.txt", "hello\n")}), 1, "notes.txt");
  expect_refusal(jvmscope({"top", jvm.pid_text(), "-d", "soon"}), 2, "\"soon\" is not a duration");
  expect_refusal(jvmscope({"top", jvm.pid_text(), "--sort", "colour"}), 2, "no column \"colour\"");
  expect_refusal(jvmscope({"gc", jvm.pid_text(), "--from", "1s"}), 2, "are for files");
  expect_refusal(jvmscope({"gc", "--", "/no/such/java"}), 1, "cannot run /no/such/java");
  expect_refusal(jvmscope({"top", jvm.pid_text(), "-o", scratch / "top.html"}), 2, "cannot write .html");
  expect_refusal(jvmscope({"top", "--", "true"}), 1, "the command started no JVM");
  expect_refusal(jvmscope({"prstat", "-Z"}), 2, "-Z: Linux has no zones");

  // A copy, since the build may lie where others cannot look.
  chmod(scratch.path().c_str(), 0755);
  std::filesystem::copy(jvmscope({}).front(), scratch / "jvmscope");
  expect_refusal(as_nobody + Arguments{scratch / "jvmscope", "top", jvm.pid_text()}, 1, "run jvmscope with sudo");
  const Arguments without_btf{"unshare", "--mount", "sh", "-c", "mount -t tmpfs none /sys/kernel/btf && exec \"$@\"",
                              "sh"};
  expect_refusal(without_btf + jvmscope({"top", jvm.pid_text()}), 1, "CONFIG_DEBUG_INFO_BTF");

  const Outcome doctor = run(without_btf + jvmscope({"doctor", "--format", "json"}));
  EXPECT_EQ(doctor.status, 1);
  EXPECT_EQ(named(objects_of("check", doctor.out), "kernel types")["available"], false);
}

TEST_F(Commands, PsAndDoctorKnowAJvm) {
  const Churner jvm;
  const std::vector<Json> listed = objects_of("jvm", run(jvmscope({"ps", "--format", "json"})).out);
  const auto found = std::ranges::find(listed, Json(number(jvm.pid())), [](const Json& entry) { return entry["pid"]; });
  ASSERT_NE(found, listed.end());
  EXPECT_EQ((*found)["main"], "Churn");
  EXPECT_EQ((*found)["collector"], "G1");
  EXPECT_THAT(run({default_jdk.home() / "bin/java", "-version"}).err,
              HasSubstr('"' + (*found)["version"].get<std::string>()));

  const Outcome doctor = run(jvmscope({"doctor", jvm.pid_text(), "--format", "json"}));
  EXPECT_EQ(doctor.status, 0);
  EXPECT_EQ(named(objects_of("check", doctor.out), "JVM " + jvm.pid_text() + ": pauses")["detail"], "from USDT probes");
}

TEST_F(Commands, AProgramThatRunsFromItsSourceGoesByItsFile) {
  const std::string source = JVMSCOPE_SOURCES "/tests/workloads/Churn.java";
  Child jvm({default_jdk.home() / "bin/java", source});
  jvm.await_out("ready\n");
  const Outcome top = run(jvmscope({"top", jvm.pid_text(), "-d", "20ms", "--format", "json"}));
  EXPECT_EQ(objects_of("jvm", top.out).at(0)["main"], source);
}

TEST_F(Commands, AnAmbiguousNameListsTheJvms) {
  const Churner first;
  const Churner second;
  const Outcome outcome = run(jvmscope({"top", "churn"}));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr(first.pid_text()), HasSubstr(second.pid_text())));
}

TEST_F(Commands, AReplayPrintsByteForByteWhatTheLiveRunPrinted) {
  Churner jvm;
  for (const std::string view : {"top", "gc"}) {
    for (const std::string format : {"text", "json", "csv"}) {
      const Arguments options = Arguments{"--format", format} + (view == "gc" ? Arguments{"--explain"} : Arguments{});
      Child live(jvmscope(Arguments{view, jvm.pid_text(), "-i", "50ms", "--save", scratch / "run.jvms"} + options));
      format == "csv" ? live.await_err("JVM") : live.await_out("Churn");
      jvm.ask("allocate 200");
      jvm.ask("gc");
      live.await_out(view == "gc" ? "System.gc()" : "VM Thread");
      const Outcome seen = live.interrupt();
      ASSERT_EQ(seen.status, 0) << seen.err;
      EXPECT_EQ(run(Arguments{"env", "TZ=Asia/Tokyo"} + jvmscope(Arguments{view, scratch / "run.jvms"} + options)).out,
                seen.out);
    }
  }
}

TEST_F(Commands, OneCaptureFollowsTwoJvmsOfDifferentVersionsUntilBothHaveExited) {
  REQUIRE_JDK(Jdk{8});
  REQUIRE_JDK(Jdk{25});
  Churner older(Jdk{8});
  Churner newer(Jdk{25});
  Churner bystander(Jdk{25});
  Child record(jvmscope({"record", older.pid_text(), newer.pid_text(), "-i", "50ms", "-o", scratch / "both.jvms"}));
  for (int i = 0; i < 2; ++i) record.await_err("recording JVM");
  for (int i = 0; i < 3; ++i) older.ask("gc");
  older.finish();
  bystander.ask("gc");
  for (int i = 0; i < 5; ++i) newer.ask("gc");
  newer.finish();
  ASSERT_EQ(record.finish().status, 0);

  std::map<int, int> collections;
  const std::string pauses = run(jvmscope({"gc", scratch / "both.jvms", "--format", "json"})).out;
  for (const Json& summary : objects_of("gc_summary", pauses)) collections[summary["pid"]] = summary["pauses"];
  EXPECT_EQ(collections, (std::map<int, int>{{number(older.pid()), 3}, {number(newer.pid()), 5}}));

  std::set<int> with_main;
  for (const Json& thread :
       objects_of("thread", run(jvmscope({"top", scratch / "both.jvms", "--format", "json"})).out)) {
    if (thread["name"] == "main") with_main.insert(thread["pid"].get<int>());
  }
  EXPECT_EQ(with_main, (std::set{number(older.pid()), number(newer.pid())}));
}

TEST_F(Commands, ARecordingIsPrivateToTheSudoUserAndHoldsNoSecrets) {
  Child jvm(Arguments{"env", "PASSWORD=secret-in-environment"} +
            default_jdk.java({"-Dpassword=secret-in-property", "-XX:OnError=secret-in-flag"},
                             {"Churn", "gc secret-in-argument"}));
  jvm.await_out("ready");
  ASSERT_EQ(
      run(by_sudo_of_nobody + jvmscope({"record", jvm.pid_text(), "-d", "100ms", "-o", scratch / "x.jvms"})).status, 0);

  struct stat status{};
  ASSERT_EQ(stat((scratch / "x.jvms").c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0600);
  EXPECT_EQ(status.st_uid, 65534);
  EXPECT_THAT(run({"zstd", "-dc", scratch / "x.jvms"}).out,
              AllOf(HasSubstr("MaxHeapSize"), HasSubstr("Churn"), Not(HasSubstr("secret"))));
  EXPECT_THAT(run(jvmscope({"gc", scratch / "x.jvms", "--from", "1h"})).err, HasSubstr("no record lies between"));
  expect_refusal(jvmscope({"top", scratch / "x.jvms", "--save", scratch / "./x.jvms"}), 2, "is also an input");
}

TEST_F(Commands, AJvmInAContainerHasItsNamesAndTheHostsThreadIds) {
  const Churner container(default_jdk, {"unshare", "--pid", "--mount-proc", "--kill-child"});
  const std::string pid = std::to_string(number(innermost(container.pid())));
  const Json main =
      named(objects_of("thread", run(jvmscope({"top", pid, "-d", "50ms", "--format", "json"})).out), "main");
  EXPECT_TRUE(std::filesystem::exists(fmt::format("/proc/{}/task/{}", pid, main["tid"].dump())));
  EXPECT_EQ(share_of(main, {"sleep"}), 1);
}

TEST_F(Commands, JvmscopeWorksInsideAPidNamespace) {
  const Arguments inside{"unshare", "--pid", "--mount-proc", "--kill-child"};
  const Outcome outcome = run(inside + jvmscope(Arguments{"gc", "--format", "json", "--"} +
                                                default_jdk.java({}, {"Churn", "allocate 50", "gc"})));
  const Json pause = named(objects_of("pause", outcome.out), "Full");
  EXPECT_LT(named(pause["threads"], "VM Thread")["tid"], 200);
}

TEST_F(Commands, ALaunchedCommandRunsAsTheSudoUserAndItsOutputStaysOutOfJson) {
  const Outcome outcome =
      run(by_sudo_of_nobody + jvmscope({"top", "--format", "json", "--", "sh", "-c", "id -u; exit 5"}));
  EXPECT_EQ(outcome.status, 5);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, testing::StartsWith("65534\n"));
}

TEST_F(Commands, AJvmThatALaunchedScriptForksIsFollowed) {
  Child gc(jvmscope(Arguments{"gc", "--format", "json", "--", "sh", "-c", "\"$@\"; exit 9", "sh"} +
                    default_jdk.java({}, {"Churn"})));
  gc.await_out("Churn");
  gc.send("gc");
  const Outcome outcome = gc.finish();
  EXPECT_EQ(outcome.status, 9);
  named(objects_of("pause", outcome.out), "Full");
}

TEST_F(Commands, PrstatHasSolarisColumnsWithJavaNamesOrTheKernels) {
  const Churner jvm;
  Child reader({"dd", "if=/dev/zero", "of=/dev/null", "bs=1"});
  const Outcome outcome =
      run(jvmscope({"prstat", "-mLc", "-n", "100", "-p", jvm.pid_text() + "," + reader.pid_text(), "0.2", "2"}));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              testing::StartsWith("   PID USERNAME USR SYS TRP TFL DFL LCK SLP LAT VCX ICX SCL SIG PROCESS/LWPID\n"));
  EXPECT_THAT(
      outcome.out,
      ContainsRegex(" root     0.0 0.0   -   - 0.0 100 0.0 0.0   0   0   0   0 java/[0-9]+ Reference Handler\n"));
  EXPECT_THAT(outcome.out, ContainsRegex("[KM]   0 dd/" + reader.pid_text() + " dd\n"));
  EXPECT_THAT(outcome.out, ContainsRegex("Total: 2 processes, [0-9]+ lwps, load averages: .*Total: 2 processes"));
}

TEST_F(Commands, PrstatWithoutPidsShowsEveryProcess) {
  // In a pid namespace those are the test's own: a shell, a JVM with a `sleep` for its input, and jvmscope.
  const std::string script =
      R"({ sleep 60 | "$@" & } | { read -r ready && exec "$0" prstat -L -a --format json 0.2 1; })";
  const std::string output = run(Arguments{"unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-c", script} +
                                 jvmscope({}) + default_jdk.java({}, {"Churn"}))
                                 .out;
  std::set<std::string> commands;
  for (const Json& thread : objects_of("lwp", output)) commands.insert(thread["command"].get<std::string>());
  EXPECT_EQ(commands, (std::set<std::string>{"sh", "sleep", "java", "jvmscope"}));
  named(objects_of("lwp", output), "Monitor Deflation Thread");
  EXPECT_EQ(objects_of("user", output).size(), 1);
}

}  // namespace
}  // namespace jvmscope::tests
