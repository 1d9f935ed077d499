// Running processes that go past a limit of docs/limits.md, or that stop being themselves while they are read.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/syscall.h>

#include <csignal>
#include <thread>

#include "bpf/abi/jvm.h"
#include "bpf/abi/samples.h"
#include "bpf/skeletons/jvmscope.skel.h"
#include "symbolizer/hotspot.hpp"
#include "symbolizer/node.hpp"
#include "tests/support/every_view.hpp"
#include "tests/support/jdk.hpp"
#include "tests/support/pid_namespace.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/watch.hpp"
#include "userspace/capture/census/heap_snapshot.hpp"
#include "userspace/capture/kernel_side.hpp"
#include "userspace/capture/sampling/thread_dumper.hpp"
#include "userspace/host/jvm_process.hpp"

namespace jvmscope::tests {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::IsEmpty;

template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "" : result.error().message;
}

/// Raises the flag of a collection in a JVM that is idle, and so does not look at it.
void pretend_to_collect(const Child& jvm) {
  const auto process = host::JvmProcess::open(jvm.pid()).value();
  const auto hotspot = symbolizer::Hotspot::attach(process.memory(), process.libjvm()).value();
  const symbolizer::Node heap =
      symbolizer::Node(process.memory(), hotspot.structs()).follow({"Universe::_collectedHeap"});
  const auto flag = static_cast<off_t>(heap.member({"CollectedHeap::_is_gc_active"}).address().value);
  ASSERT_EQ(pwrite(Descriptor::open("/proc/" + jvm.pid_text() + "/mem", O_WRONLY).value().get(), "\1", 1, flag), 1);
}

class ProcessLimits : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  Scratch scratch;
};

// Few hosts have that many pids to spare, so all but a few slots are taken beforehand.
TEST_F(ProcessLimits, ThreadsPastTheLastSlotAreEachCountedOnce) {
  constexpr int room = 30;
  Child jvm(default_jdk.java({"-Xint", "-XX:+UseSerialGC"}, {"Crowds"}));
  jvm.await_out("ready\n");
  jvm.ask("idle 100");
  const auto threads = std::distance(std::filesystem::directory_iterator("/proc/" + jvm.pid_text() + "/task"), {});

  const auto kernel = capture::KernelSide::load({}).value();
  kernel->skeleton().bss->slots_used = 65'536 - room;
  ASSERT_TRUE(kernel->adopt(jvm.pid(), 0));
  EXPECT_EQ(kernel->losses(LOSS_THREAD_SLOTS), threads - room);
  jvm.ask("idle 50");
  EXPECT_EQ(kernel->losses(LOSS_THREAD_SLOTS), threads + 50 - room);

  const std::vector<capture::SlotIndex> followed = kernel->take_changed();
  EXPECT_EQ(followed.size(), room);
  for (const capture::SlotIndex index : followed) EXPECT_EQ(kernel->read_slot(index).pid, number(jvm.pid()));
}

TEST_F(ProcessLimits, OneJvmTooManyIsAnErrorOrACountedLossUntilThereIsRoom) {
  const PidNamespace host;
  const std::string script = R"(cd "$0" && mkfifo input output && exec 3<>input 4<>output
      for _ in $(seq 256); do "$@" "" "" <&3 >&4 & read -r ready <&4 && kill -STOP $! && echo $!; done; wait)";
  Child jvms(host.inside({"sh", "-c", script, scratch.path(), native_target("embedder"), native_target("libjvm.so")}));
  Arguments pids(256);
  for (std::string& pid : pids) pid = jvms.read_line();

  const Outcome named = run(host.inside(capped(jvmscope(Arguments{"top", "-d", "10ms"} + pids))));
  EXPECT_EQ(named.status, 1);
  EXPECT_THAT(named.err, HasSubstr("at most 255 JVMs"));

  const Outcome all = run(host.inside(capped(jvmscope({"record", "--all", "-d", "10ms", "-o", scratch / "run.jvms"}))));
  ASSERT_EQ(all.status, 0) << all.err;
  const std::string replay = run(jvmscope({"top", scratch / "run.jvms", "--format", "json"})).out;
  const std::vector<Json> losses = objects_of("loss", replay);
  ASSERT_EQ(losses.size(), 1);
  EXPECT_EQ(losses[0]["what"], "JVMs that could not be followed");
  EXPECT_EQ(losses[0]["count"], 1);
  EXPECT_THAT(losses[0]["first"], HasSubstr("at most 255 JVMs"));

  Child waiting(host.inside(jvmscope({"record", "--all", "-o", "/dev/null"})));
  waiting.await_err("recording JVM " + pids[254]);
  ASSERT_EQ(run(host.inside({"sh", "-c", "kill -KILL " + pids[0]})).status, 0);
  waiting.await_err("recording JVM " + pids[255]);
}

TEST_F(ProcessLimits, StacksOfMoreThanHalfAGigabyteAreRefused) {
  // Each frame is 4,000 bytes of names, and each thread 8 MB.
  const std::string source = fmt::format(R"(class {0} {{
      static final java.util.concurrent.Phaser arrived = new java.util.concurrent.Phaser(71);
      static void {0}(int depth) {{
        if (depth > 0) {0}(depth - 1);
        arrived.arrive();
        while (true) java.util.concurrent.locks.LockSupport.park();
      }}
      public static void main(String[] arguments) {{
        for (int i = 0; i < 70; i++) new Thread(() -> {0}(2000)).start();
        arrived.arriveAndAwaitAdvance();
        System.out.println("ready");
      }}
    }})",
                                         std::string(2000, 'x'));
  Child jvm(default_jdk.java({"-XX:TieredStopAtLevel=1"}, {scratch.write("Deep.java", source)}));
  jvm.await_out("ready\n");
  const Outcome outcome = run(capped(jvmscope({"stacks", jvm.pid_text()})));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("the stacks come to more than 512 MiB"));
  EXPECT_THAT(outcome.out, IsEmpty());
}

TEST_F(ProcessLimits, ASnapshotGivesUpOnACollectionThatDoesNotEnd) {
  Child jvm(default_jdk.java({}, {"Churn"}));
  jvm.await_out("ready\n");
  EXPECT_EQ(error_of(capture::take_snapshot(jvm.pid(), records::Census::HEAP, 50ms)), "");
  pretend_to_collect(jvm);
  for (const auto scope : {records::Census::HEAP, records::Census::SINCE_GC})
    EXPECT_THAT(error_of(capture::take_snapshot(jvm.pid(), scope, 50ms)), HasSubstr("has been collecting for 0.05 s"));
}

// With no random addresses, the second JVM's memory makes as much sense as the first's.
TEST_F(ProcessLimits, NothingIsShownOfAProgramThatTookTheJvmsPlace) {
  Child jvm({"setarch", "-R", native_target("embedder"), default_jdk.home() / "lib/server/libjvm.so",
             default_jdk.java({}, {}).back(), "Churn"});
  jvm.await_out("ready\n");
  const auto process = host::JvmProcess::open(jvm.pid()).value();
  const auto dumper = capture::ThreadDumper::attach(jvm.pid()).value();
  ASSERT_TRUE(dumper->dump({}));

  pretend_to_collect(jvm);
  Child alloc(jvmscope({"alloc", "--heap", jvm.pid_text()}));
  const std::string napping = fmt::format("{} ", SYS_clock_nanosleep);
  while (!read_file("/proc/" + alloc.pid_text() + "/syscall").value().starts_with(napping))
    std::this_thread::sleep_for(1ms);
  alloc.signal(SIGSTOP);
  jvm.signal(SIGUSR1);
  jvm.await_out("ready\n");
  alloc.signal(SIGCONT);

  const Outcome snapshot = alloc.finish();
  EXPECT_EQ(snapshot.status, 1);
  EXPECT_THAT(snapshot.err, HasSubstr("runs another program"));
  EXPECT_THAT(error_of(dumper->dump({})), HasSubstr("runs another program"));

  // What `ps` does.
  const auto unchecked = [&] { return symbolizer::Hotspot::attach(process.memory(), process.libjvm()); };
  EXPECT_TRUE(unchecked());
  EXPECT_THAT(error_of(process.vouch_for(unchecked())), HasSubstr("runs another program"));
}

TEST_F(ProcessLimits, AnOldGenerationOfUnknownSizeIsNotTakenForAnEmptyOne) {
  REQUIRE_JDK(Jdk{8});
  Child jvm(Jdk{8}.java({"-XX:+UseConcMarkSweepGC", "-XX:-UsePerfData"}, {"Churn", "allocate 8", "gc"}));
  jvm.await_out("ready\n");
  const Outcome outcome = run(jvmscope({"alloc", "--heap", jvm.pid_text(), "--format", "json"}));
  EXPECT_THAT(Json(objects_of("finding", outcome.out)).dump(), HasSubstr("its size is unknown")) << outcome.err;
}

}  // namespace
}  // namespace jvmscope::tests
