// `stacks` against jstack.
#include <gmock/gmock.h>

#include <csignal>
#include <regex>

#include "tests/support/configurations.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::StartsWith;

/// The lines of each thread that has frames, without modules and what makes a hidden class's name unique.
std::map<std::string, std::vector<std::string>> parse_dump(const std::string& text) {
  const std::regex module(R"(\([a-z.]+@[^/]+/)");
  const std::regex hidden(R"((\$\$Lambda)[$0-9]*(/[0-9a-fx]+)?|/0x[0-9a-f]+)");
  std::map<std::string, std::vector<std::string>> threads;
  std::istringstream lines(text.substr(0, text.find("Found one")));
  std::string name;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('"')) name = line.substr(1, line.rfind('"') - 1);
    // JDK 11's jstack says this of any monitor that a waiting thread has given up.
    if (line.starts_with("\t- waiting to re-lock in wait()")) line = "\t- locked" + line.substr(line.find(" <"));
    const bool ours = line.starts_with("\t- owned by");
    // jstack cannot always say which object a thread waits on, and also lists the locks that the compiler removed.
    const bool differs = line.starts_with("\t- waiting on") || line.starts_with("\t- eliminated");
    if ((line.starts_with('\t') && !ours && !differs) || line.starts_with("   java.lang.Thread.State")) {
      threads[name].push_back(std::regex_replace(std::regex_replace(line, module, "("), hidden, "$1"));
    }
  }
  std::erase_if(threads, [](const auto& thread) { return thread.second.size() == 1; });
  return threads;
}

Json stack_of(const Child& jvm, std::string_view thread, const Arguments& options = {}) {
  return named(
      objects_of("stack", run(jvmscope(Arguments{"stacks", jvm.pid_text(), "--format", "json"} + options)).out),
      thread);
}

class Stacks : public testing::TestWithParam<Jdk> {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    REQUIRE_JDK(GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(On, Stacks, testing::ValuesIn(all_jdks), testing::PrintToStringParamName());

void expect_agreement_with_jstack(const Jdk& jdk, const Arguments& flags = {}) {
  Child jvm(jdk.java(flags + Arguments{"-Xbatch"}, {"Stuck", "deoptimise"}));
  jvm.await_out("ready\n");
  const std::string jstack = run({jdk.home() / "bin/jstack", jvm.pid_text()}).out;
  const std::string ours = run(jvmscope({"stacks", jvm.pid_text()})).out;

  auto expected = parse_dump(jstack);
  auto found = parse_dump(ours);
  ASSERT_GT(expected.size(), 10);
  EXPECT_THAT(found["spinning"], Contains(StartsWith("\tat Stuck.spin(")));
  expected.erase("spinning");
  for (const auto& [name, lines] : expected) EXPECT_EQ(found[name], lines) << name;
  EXPECT_THAT(jstack, HasSubstr("Found 1 deadlock."));
  EXPECT_THAT(ours, HasSubstr("Found 1 deadlock."));
  EXPECT_EQ(stack_of(jvm, "queued-1").at("owner"), "monitor first");
  EXPECT_EQ(stack_of(jvm, "monitor first").at("owner"), "lock first");
}

TEST_P(Stacks, AgreeWithJstackFrameForFrameAndLockForLock) {
  expect_agreement_with_jstack(GetParam());
}

using CollectorStacks = Configured;
INSTANTIATE_TEST_SUITE_P(On, CollectorStacks, testing::ValuesIn(rarer_collectors()), Configured::name_of);

TEST_P(CollectorStacks, AgreeWithJstack) {
  expect_agreement_with_jstack(GetParam().jdk, GetParam().flags);
}

TEST_P(Stacks, AreReadFromAJvmThatIsStopped) {
  for (const char* mode : {"-Xint", "-Xmixed"}) {
    Child jvm(GetParam().java({mode}, {"Split"}));
    jvm.await_out("ready\n");
    jvm.signal(SIGSTOP);
    const auto frames = stack_of(jvm, "splitter").at("frames").get<std::vector<std::string>>();
    EXPECT_THAT(frames, Contains(StartsWith("Split.work(")));
    EXPECT_THAT(frames.back(), StartsWith("java.lang.Thread.run("));
    jvm.signal(SIGCONT);
  }
}

class StackDump : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }
};

TEST_F(StackDump, CausesNoSafepoint) {
  const Scratch scratch;
  Child jvm(default_jdk.java({"-Xlog:safepoint:file=" + scratch / "log", "-XX:+UnlockDiagnosticVMOptions",
                              "-XX:GuaranteedSafepointInterval=0"},
                             {"Split"}));
  jvm.await_out("ready\n");
  const std::string before = read_file(scratch / "log").value();
  EXPECT_FALSE(stack_of(jvm, "splitter").at("frames").empty());
  EXPECT_EQ(read_file(scratch / "log").value(), before);
}

TEST_F(StackDump, ShowsNativeFramesAndFoldsOnRequest) {
  Child jvm(default_jdk.java({}, {"Stuck"}));
  jvm.await_out("ready\n");
  const auto frames = stack_of(jvm, "initialising", {"--native"}).at("frames").get<std::vector<std::string>>();
  EXPECT_THAT(frames, testing::IsSupersetOf({"Parker::park", "InstanceKlass::initialize_impl"}));
  EXPECT_THAT(stack_of(jvm, "VM Thread", {"--native"}).at("frames").dump(), HasSubstr("VMThread::run"));
  EXPECT_EQ(stack_of(jvm, "queued-0", {"--fold"}).at("threads"), 3);
}

TEST_F(StackDump, NumbersTheThreadsOfAContainerAsTheHostDoes) {
  Child container(Arguments{"unshare", "--pid", "--kill-child", "--mount-proc"} + default_jdk.java({}, {"Stuck"}));
  container.await_out("ready\n");
  const int pid = std::stoi(read_file(fmt::format("/proc/{0}/task/{0}/children", container.pid_text())).value());
  const Json thread =
      named(objects_of("stack", run(jvmscope({"stacks", std::to_string(pid), "--format", "json"})).out), "sleeping");
  EXPECT_EQ(read_file(fmt::format("/proc/{}/task/{}/comm", pid, thread.at("tid").get<int>())).value(), "sleeping\n");
}

TEST_F(StackDump, OpensInTopOnEnter) {
  const Scratch scratch;
  Child jvm(default_jdk.java({}, {"Split"}));
  jvm.await_out("ready\n");
  const std::string script = R"(
    screen() { tmux -S "$socket" "$@"; }
    await() { until screen capture-pane -p | grep -F "$1"; do screen has-session || exit 1; sleep 0.05; done; }
    socket=$0
    trap 'screen kill-server' EXIT
    screen new-session -d -x 120 -y 40 "$@"
    await splitter
    screen send-keys Enter
    await 'at Split.work(')";
  const Outcome outcome = run(Arguments{"sh", "-c", script, scratch / "tmux"} +
                              jvmscope({"top", jvm.pid_text(), "-i", "0.2", "-d", "20", "--filter", "split"}));
  EXPECT_THAT(outcome.out, HasSubstr("at Split.work(Split.java")) << outcome.err;
}

}  // namespace
}  // namespace jvmscope::tests
