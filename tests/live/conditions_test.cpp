// JVMs at bad moments and of great size: starting, stopped, stuck, killed, succeeded by another, crowded with threads.
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>
#include <set>
#include <thread>

#include "tests/support/every_view.hpp"
#include "tests/support/jdk.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Conditions : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  static std::string view(const Child& jvm, const Arguments& words) {
    const Outcome outcome = run(capped(jvmscope(words + Arguments{jvm.pid_text(), "--format", "json"})));
    EXPECT_EQ(outcome.status, 0) << words.front() << ": " << outcome.err;
    return outcome.out;
  }

  /// The other views that watch for a while, none of which has much to show of a JVM that stands still.
  static void expect_the_rest_to_end(const Child& jvm) {
    for (const char* name : {"profile", "alloc", "cards", "numa"}) {
      EXPECT_LE(run(capped(jvmscope({name, jvm.pid_text(), "-d", "0.1"}))).status, 1) << name;
    }
    EXPECT_LE(
        run(capped(jvmscope({"report", jvm.pid_text(), "-d", "0.1", "-o", "/dev/null", "--format", "html"}))).status,
        1);
    EXPECT_EQ(run(capped(jvmscope({"serve", jvm.pid_text(), "-d", "0.1", "--listen", "127.0.0.1:0"}))).status, 0);
  }

  Scratch scratch;
};

TEST_F(Conditions, AJvmThatIsStillStartingIsReadOnceItCanBe) {
  const std::string gate = scratch / "gate";
  Child jvm(default_jdk.java(
      {"-XX:+UnlockDiagnosticVMOptions", "-XX:+PauseAtStartup", "-XX:PauseAtStartupFile=" + gate}, {"Churn"}));
  while (!std::filesystem::exists(gate)) std::this_thread::sleep_for(1ms);
  EXPECT_THAT(run(jvmscope({"stacks", jvm.pid_text()})).err, HasSubstr("has not loaded its first classes yet"));
  expect_the_rest_to_end(jvm);

  Watch gc("gc", jvm, {"-i", "100ms"});
  std::filesystem::remove(gate);
  gc.await_out(R"("main":"Churn")");
  jvm.await_out("ready\n");
  jvm.ask("gc");
  const std::string output = gc.stop();
  EXPECT_THAT(objects_of("jvm", output).at(0)["limitation"], HasSubstr("first classes"));
  EXPECT_EQ(named(objects_of("pause", output), "Full")["requester"]["name"], "main");
}

TEST_F(Conditions, AStoppedJvmIsReadAndStaysStopped) {
  Child jvm(default_jdk.java({}, {"Churn"}));
  jvm.await_out("ready\n");
  jvm.signal(SIGSTOP);
  waitpid(number(jvm.pid()), nullptr, WUNTRACED);
  EXPECT_EQ(share_of(named(objects_of("thread", view(jvm, {"top", "-d", "0.1"})), "Reference Handler"), {"sleep"}), 1);
  EXPECT_THAT(view(jvm, {"stacks"}), HasSubstr("Churn.main"));
  EXPECT_THAT(view(jvm, {"profile", "-e", "wall", "-d", "0.3"}), HasSubstr("Churn.main"));
  EXPECT_EQ(objects_of("gc_summary", view(jvm, {"gc", "-d", "0.1"})).at(0)["pauses"], 0);
  expect_the_rest_to_end(jvm);
  EXPECT_THAT(read_file("/proc/" + jvm.pid_text() + "/status").value(), HasSubstr("T (stopped)"));
  jvm.signal(SIGCONT);
  EXPECT_EQ(jvm.ask("gc"), "done");
}

TEST_F(Conditions, ASafepointThatWasStuckBeforeTheWatchIsPointedOut) {
  Child jvm(default_jdk.java({"-XX:+UseParallelGC", "-Xbatch"}, {"SlowPauses"}));
  jvm.await_out("ready\n");
  Watch first("gc", jvm, {"-i", "100ms"});
  jvm.ask("loop 2147");
  jvm.send("gc 5");
  first.await_out("pause_so_far");
  jvm.signal(SIGSTOP);  // The loop would end some day.

  const Outcome gc = run(jvmscope({"gc", jvm.pid_text(), "-d", "1", "--max-pause", "1s", "--format", "json"}));
  EXPECT_THAT(objects_of("loss", gc.out).at(0)["first"], HasSubstr("still waiting for a thread"));
  EXPECT_EQ(objects_of("gc_summary", gc.out).at(0)["complete"], false);
  EXPECT_EQ(gc.status, 1) << "the gate must not pass";
  EXPECT_THAT(view(jvm, {"stacks"}), HasSubstr("SlowPauses.crunch"));
  named(objects_of("thread", view(jvm, {"top", "-d", "0.1"})), "number-cruncher");
  expect_the_rest_to_end(jvm);
}

TEST_F(Conditions, AJvmThatIsKilledInAPauseEndsEveryViewInGoodOrder) {
  Child jvm(default_jdk.java({"-XX:+UseParallelGC", "-Xbatch"}, {"SlowPauses"}));
  jvm.await_out("ready\n");
  Watch gc("gc", jvm, {"-i", "100ms", "--save", scratch / "run.jvms"});
  Watch top("top", jvm);
  Watch profile("profile", jvm);
  Watch numa("numa", jvm);
  Watch alloc("alloc", jvm);
  jvm.ask("loop 2147");
  jvm.send("gc 5");
  gc.await_out("pause_so_far");
  jvm.signal(SIGKILL);

  const Outcome pauses = gc.finish();
  EXPECT_EQ(pauses.status, 0);
  EXPECT_EQ(objects_of("pause", pauses.out).back()["unfinished"], true);
  EXPECT_EQ(run(jvmscope({"gc", scratch / "run.jvms", "--format", "json"})).out, pauses.out);
  EXPECT_GT(share_of(named(objects_of("pool_summary", top.finish().out), "main"), {"safepoint"}), 0.2);
  EXPECT_THAT(profile.finish().out, HasSubstr("SlowPauses.crunch"));
  EXPECT_EQ(numa.finish().status, 0);
  EXPECT_EQ(alloc.finish().status, 0);
}

TEST_F(Conditions, AJvmThatGetsThePidOfAnotherIsNotTakenForIt) {
  // jvmscope is stopped while one JVM gives way to the next, so that it never sees the pid vacant. With no random
  // addresses, the second's memory makes as much sense as the first's.
  const std::string script =
      R"(cd "$0" && jvmscope=$1 && shift && mkfifo input output watched && exec 3<>input 4<>output
      "$@" Planted <&3 >&4 & first=$!
      read -r ready <&4
      "$jvmscope" record "$first" -o run.jvms 2>watched & watcher=$!
      exec 5<watched && read -r recording <&5 && kill -STOP "$watcher"
      echo rest >&3 && read -r done <&4 && kill -KILL "$first"; wait "$first"
      echo $((first - 1)) >/proc/sys/kernel/ns_last_pid
      "$@" Churn gc <&3 >&4 & second=$!
      read -r ready <&4 && [ "$second" = "$first" ] && kill -CONT "$watcher" && wait "$watcher")";
  const Outcome outcome = run(Arguments{"unshare", "--pid", "--mount-proc", "--kill-child", "setarch", "-R", "sh", "-c",
                                        script, scratch.path()} +
                              jvmscope({}) + default_jdk.java({}, {}));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(run({"zstd", "-dc", scratch / "run.jvms"}).out,
              testing::AllOf(HasSubstr("Planted"), Not(HasSubstr("Churn"))));
  const std::string profile =
      run(jvmscope({"profile", scratch / "run.jvms", "--thread", "rest", "--format", "json"})).out;
  EXPECT_THAT(profile, testing::AllOf(HasSubstr("[broken]"), Not(HasSubstr("Planted.spin"))));
  EXPECT_EQ(
      objects_of("gc_summary", run(jvmscope({"gc", scratch / "run.jvms", "--format", "json"})).out).at(0)["pauses"], 0);
}

size_t count_names(const std::vector<Json>& threads, std::string_view prefix) {
  std::set<std::string> names;
  for (const Json& thread : threads) {
    if (thread["name"].get<std::string>().starts_with(prefix)) names.insert(thread["name"].get<std::string>());
  }
  return names.size();
}

TEST_F(Conditions, TwentyThousandThreadsAreAllThere) {
  constexpr size_t count = 20'000;
  Child jvm(default_jdk.java({"-XX:+UseSerialGC"}, {"Crowds"}));
  jvm.await_out("ready\n");
  jvm.ask(fmt::format("idle {}", count));
  const std::string threads = view(jvm, {"top", "-d", "0.2"});
  EXPECT_EQ(count_names(objects_of("thread", threads), "one-of-a-great-crowd-"), count);
  EXPECT_THAT(objects_of("loss", threads), IsEmpty());
  EXPECT_EQ(count_names(objects_of("stack", view(jvm, {"stacks"})), "one-of-a-great-crowd-"), count);
  EXPECT_EQ(count_names(objects_of("profile_stack", view(jvm, {"profile", "-e", "wall", "-d", "0.5"})),
                        "one-of-a-great-crowd-"),
            count);
  view(jvm, {"gc", "-d", "0.1"});
  expect_the_rest_to_end(jvm);
}

TEST_F(Conditions, ThreadsThatComeAndGoAsFastAsTheyCanAreAllNamedAndCounted) {
  constexpr size_t count = 20'000;
  Child jvm(default_jdk.java({"-XX:+UseSerialGC", "-Xmn256m"}, {"Crowds"}));
  jvm.await_out("ready\n");
  Child record(jvmscope({"record", jvm.pid_text(), "-o", scratch / "run.jvms"}));
  record.await_err("recording");
  RecordProperty("threads_per_s", static_cast<int>(count / std::stod(jvm.ask(fmt::format("brief {}", count)))));
  jvm.finish();
  ASSERT_EQ(record.finish().status, 0);

  const std::string output = run(capped(jvmscope({"top", scratch / "run.jvms", "--format", "json"}))).out;
  EXPECT_THAT(objects_of("loss", output), IsEmpty());
  EXPECT_EQ(count_names(objects_of("thread", output), "here-and-gone-again-"), count);
  const Json pool = named(objects_of("pool_summary", output), "here-and-gone-again-*");
  EXPECT_NEAR(pool["allocated_bytes"].get<double>() / count, 1024, 100);
}

TEST_F(Conditions, AMillionVirtualThreadsCostNothingUntilTheyRun) {
  REQUIRE_JDK(Jdk{25});
  Child jvm(Jdk{25}.java({"-XX:+UseParallelGC", "-Xms2g", "-Xmx2g", "-Xmn1g"}, {"Crowds"}));
  jvm.await_out("ready\n");
  Child record(capped(jvmscope({"record", jvm.pid_text(), "-o", scratch / "run.jvms"})));
  record.await_err("recording");
  jvm.ask("virtual 1000000");
  EXPECT_THAT(view(jvm, {"top", "-d", "0.1"}), HasSubstr(R"("name":"the-busy-one")"));
  EXPECT_THAT(view(jvm, {"stacks"}), HasSubstr("Crowds.spin"));
  expect_the_rest_to_end(jvm);
  jvm.finish();
  EXPECT_EQ(record.finish().status, 0);
  EXPECT_THAT(run(jvmscope({"profile", scratch / "run.jvms", "--format", "json"})).out, HasSubstr("Crowds.spin"));
}

}  // namespace
}  // namespace jvmscope::tests
