// Each cause of a slow pause is planted in a real JVM, and `gc` must name it.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>
#include <list>
#include <thread>

#include "tests/support/cgroup.hpp"
#include "tests/support/jdk.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

/// A JVM with two GC threads, whose heap has been touched unless the flags say otherwise.
class Victim : public Child {
 public:
  explicit Victim(const Arguments& flags, const Arguments& prefix = {})
      : Child(prefix + default_jdk.java(
                           Arguments{"-Xms200m", "-Xmx200m", "-XX:+AlwaysPreTouch", "-XX:ParallelGCThreads=2"} + flags,
                           {"SlowPauses"})) {
    await_out("ready\n");
  }

  /// The pauses during `plant` that lasted at least `least`: those that it affected.
  std::vector<Json> pauses_during(const std::function<void()>& plant, const std::string& least = "0") {
    Watch gc("gc", *this, {"--min-pause", least});
    plant();
    return objects_of("pause", gc.stop());
  }

  /// Waits until its VM thread is in a write.
  void await_blocked_write() const {
    for (const auto deadline = std::chrono::steady_clock::now() + 60s; std::chrono::steady_clock::now() < deadline;) {
      for (const auto& task : std::filesystem::directory_iterator("/proc/" + pid_text() + "/task")) {
        if (read_file(task.path() / "comm") == "VM Thread\n" &&
            read_file(task.path() / "syscall").value_or("").starts_with("1 "))
          return;
      }
      std::this_thread::sleep_for(1ms);
    }
    throw std::runtime_error("the VM thread never blocked");
  }
};

/// At least 95% of the pauses have the verdict, with these words in its evidence, and their accounts cover them.
void expect_verdict(const std::vector<Json>& pauses, size_t fewest, const std::string& verdict,
                    const std::vector<std::string>& words) {
  ASSERT_GE(pauses.size(), fewest);
  std::string wrong;
  size_t right = 0;
  for (const Json& pause : pauses) {
    const std::string evidence = pause["evidence"];
    const auto mentioned = [&](const std::string& word) { return evidence.find(word) != std::string::npos; };
    if (pause["verdict"] == verdict && std::ranges::all_of(words, mentioned)) {
      ++right;
      EXPECT_EQ(pause["advice"].is_null(), verdict == "gc_work") << pause;
    } else {
      wrong += fmt::format("{}: {}\n", pause["verdict"].dump(), evidence);
    }

    double total_ns = 0;
    double unaccounted_ns = 0;
    for (const Json& part : pause["account"]["parts"]) {
      total_ns += part["total_ns"].get<double>();
      unaccounted_ns += part["unaccounted_ns"].get<double>();
    }
    EXPECT_EQ(total_ns, pause["total_ns"]);
    EXPECT_TRUE(total_ns <= 5e6 || unaccounted_ns <= total_ns * 0.05) << pause;
  }
  EXPECT_GE(right * 100, pauses.size() * 95) << wrong;
}

class Verdicts : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  Scratch scratch;
};

TEST_F(Verdicts, AHealthyJvmOnAnIdleMachineHasOnlyGcWork) {
  for (const char* collector : {"-XX:+UseG1GC", "-XX:+UseParallelGC", "-XX:+UseSerialGC"}) {
    // C2 works on through a pause, and on two CPUs it does starve a GC worker.
    Victim jvm({collector, "-Xmn32m", "-XX:TieredStopAtLevel=1"});
    const auto pauses = jvm.pauses_during([&] {
      for (int i = 0; i < 60; ++i) {
        jvm.ask("keep 1");
        jvm.ask("young");
      }
      jvm.ask("gc 3");
    });
    expect_verdict(pauses, 60, "gc_work", {});
  }
}

TEST_F(Verdicts, ACountedLoopIsASlowThread) {
  Victim jvm({"-XX:+UseParallelGC", "-Xbatch"});
  const auto pauses = jvm.pauses_during(
      [&] {
        jvm.ask("loop 100");
        jvm.ask("gc 25");
      },
      "30ms");
  expect_verdict(pauses, 15, "slow_thread", {"\"number-cruncher\"", "SlowPauses.crunch"});
  EXPECT_EQ(pauses.at(0)["straggler"]["name"], "number-cruncher");
  EXPECT_THAT(pauses.at(0)["straggler"]["stack"].at(0).get<std::string>(), HasSubstr("SlowPauses.crunch"));
}

TEST_F(Verdicts, ASafepointThatIsNotReachedIsAnnouncedAndCounted) {
  Victim jvm({"-XX:+UseParallelGC", "-Xbatch"});
  Watch gc("gc", jvm, {"-i", "100ms"});
  jvm.ask("loop 2147");
  jvm.send("gc 5");
  gc.await_out("pause_so_far");
  jvm.signal(SIGSTOP);  // It stays where it is until the summary.
  const std::string output = gc.stop();

  const Json pause = objects_of("pause", output).back();
  EXPECT_EQ(pause["unfinished"], true);
  EXPECT_GE(pause["reach_ns"], 1e9);
  expect_verdict(objects_of("pause_so_far", output), 1, "slow_thread", {"\"number-cruncher\"", "SlowPauses.crunch"});
}

TEST_F(Verdicts, TheHeapAfterACollectionIsWithoutTheAllocationThatCausedIt) {
  Victim jvm({"-XX:+UseSerialGC", "-Xmn100m"});
  jvm.ask("huge 70");
  const auto pauses = jvm.pauses_during([&] { jvm.ask("huge 70"); });
  ASSERT_FALSE(pauses.empty());
  EXPECT_NEAR(pauses.back()["heap_after_bytes"].get<double>(), 70 << 20, 3 << 20);
}

TEST_F(Verdicts, ACpuQuotaIsThrottling) {
  REQUIRE_THAT(Cgroup::can_create("cpu"), "no CPU cgroup can be made here");
  const Cgroup cgroup("cpu");
  Victim jvm({"-XX:+UseParallelGC"});
  jvm.ask("keep 30");
  jvm.ask("gc 1");
  cgroup.add(jvm.pid());
  cgroup.limit_cpu(4'000, 20'000);
  expect_verdict(jvm.pauses_during([&] { jvm.ask("gc 20"); }), 20, "throttled", {cgroup.name(), "(0.2 CPUs)"});
}

TEST_F(Verdicts, BusyProcessesOnTheSameCpuStarveIt) {
  const Arguments pinned{"taskset", "-c", "0"};
  Victim jvm({"-XX:+UseParallelGC"}, pinned);
  jvm.ask("keep 30");
  jvm.ask("gc 1");
  std::filesystem::create_symlink("/bin/sh", scratch / "noisy-neighbour");
  std::list<Child> hogs;
  for (int i = 0; i < 6; ++i) {
    hogs.emplace_back(pinned + Arguments{scratch / "noisy-neighbour", "-c", "echo busy; while :; do :; done"})
        .await_out("busy");
  }
  const auto pauses = jvm.pauses_during([&] { jvm.ask("gc 20"); });
  expect_verdict(pauses, 20, "cpu_starved", {"noisy-neighbour (pid "});
  const Json holder = pauses.at(0)["account"]["cpu_holders"].at(0);
  EXPECT_TRUE(std::ranges::any_of(hogs, [&](const Child& hog) { return holder["pid"] == number(hog.pid()); }))
      << holder;
}

TEST_F(Verdicts, AGcLogOnAFullPipeIsBlockedIo) {
  const std::string path = scratch / "gc.pipe";
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  const Descriptor pipe = Descriptor::open(path, O_RDWR | O_NONBLOCK).value();
  Victim jvm({"-XX:+UseSerialGC", "-Xlog:gc:file=" + path + "::filecount=0"});
  const auto pauses = jvm.pauses_during([&] {
    for (int i = 0; i < 10; ++i) {
      while (pipe.write("#")) {
      }
      jvm.send("gc 1");
      jvm.await_blocked_write();
      std::this_thread::sleep_for(40ms);  // The planted delay.
      for (std::array<char, 4096> block{}; pipe.read(block);) {
      }
      jvm.await_out("done");
    }
  });
  expect_verdict(pauses, 10, "blocked_io", {path, "pipe_write"});
}

TEST_F(Verdicts, AGcLogOnAFrozenFilesystemIsBlockedIo) {
  // The filesystem is mounted in the JVM's own namespace, and goes away with it.
  const std::string script = R"(truncate -s 16M "$0/disk" && mkfs.ext4 -q "$0/disk" && mkdir "$0/logs" &&
                                mount -o loop "$0/disk" "$0/logs" && exec "$@")";
  REQUIRE_THAT(std::filesystem::exists("/dev/loop-control"), "this kernel has no loop devices");
  Victim jvm({"-XX:+UseSerialGC", "-Xlog:gc:file=" + scratch / "logs/gc.log"},
             {"unshare", "--mount", "sh", "-c", script, scratch.path()});
  const Descriptor logs = Descriptor::open("/proc/" + jvm.pid_text() + "/root" + scratch / "logs", O_RDONLY).value();
  ASSERT_TRUE(std::filesystem::is_empty(scratch / "logs")) << "this would freeze the host's own filesystem";

  const auto pauses = jvm.pauses_during([&] {
    for (int i = 0; i < 5; ++i) {
      ASSERT_EQ(ioctl(logs.get(), FIFREEZE, 0), 0);
      std::unique_ptr<const Descriptor, void (*)(const Descriptor*)> thaw(
          &logs, [](auto* frozen) { ioctl(frozen->get(), FITHAW, 0); });
      jvm.send("gc 1");
      jvm.await_blocked_write();
      std::this_thread::sleep_for(40ms);  // The planted delay.
      thaw.reset();
      jvm.await_out("done");
    }
  });
  expect_verdict(pauses, 5, "blocked_io", {"logs/gc.log"});
}

TEST_F(Verdicts, AHeapTouchedForTheFirstTimeIsPageFaults) {
  // Every young collection copies eden into a part of the old generation that has never been used.
  Victim jvm({"-XX:+UseParallelGC", "-XX:-AlwaysPreTouch", "-Xms1500m", "-Xmx1500m", "-Xmn130m",
              "-XX:MaxTenuringThreshold=0"});
  REQUIRE_THAT(
      !read_file("/sys/kernel/mm/transparent_hugepage/enabled").value_or("").starts_with("[always]") || under_ci(),
      "with huge pages, touching memory costs no more than copying into it");
  const auto pauses = jvm.pauses_during([&] { jvm.ask("arrays 1100"); });
  expect_verdict(pauses, 8, "page_faults", {" minor and 0 major", "estimated"});
  EXPECT_THAT(pauses.at(0)["advice"].get<std::string>(), HasSubstr("AlwaysPreTouch"));
}

TEST_F(Verdicts, ThreadDumpsAreAVmOperationWithItsCaller) {
  Victim jvm({"-XX:+UseSerialGC", "-Xmn150m"});
  jvm.ask("idle 1000");
  std::vector<Json> pauses = jvm.pauses_during([&] { jvm.ask("dump 20"); });
  std::erase_if(pauses, [](const Json& pause) { return pause["operation"] != "ThreadDump"; });
  expect_verdict(pauses, 20, "vm_operation", {"ThreadDump", "\"monitoring-agent\""});
}

/// Swap for the length of a test, in a file of its own.
class Swap {
 public:
  explicit Swap(const std::string& path) : path_(path) {
    active_ =
        run({"sh", "-c", R"(umask 077 && fallocate -l 400M "$0" && mkswap -q "$0" && swapon "$0")", path}).status == 0;
  }
  Swap(const Swap&) = delete;
  Swap& operator=(const Swap&) = delete;
  ~Swap() { syscall(SYS_swapoff, path_.c_str()); }

  explicit operator bool() const { return active_; }

 private:
  std::string path_;
  bool active_;
};

/// A JVM with 120 MB of live data, in a memory cgroup of its own and with somewhere to swap to.
class VerdictsOnMemory : public Verdicts {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    REQUIRE_THAT(Cgroup::can_create("memory"), "no memory cgroup can be made here");
    REQUIRE_THAT(swap.emplace(scratch / "swap"), "no swap file can be used here");
    // A process is charged only for the pages that it touches after joining.
    jvm.emplace(Arguments{"-XX:+UseSerialGC", "-Xms160m", "-Xmx160m", "-Xmn16m"},
                Arguments{"sh", "-c", R"(echo $$ >"$0" && exec "$@")", cgroup.emplace("memory").members_file()});
    jvm->ask("arrays 120");
    jvm->ask("gc 1");
  }

  std::optional<Swap> swap;
  std::optional<Cgroup> cgroup;
  std::optional<Victim> jvm;
};

TEST_F(VerdictsOnMemory, AHeapThatWasSwappedOutIsPageFaults) {
  const auto pauses = jvm->pauses_during([&] {
    for (int i = 0; i < 3; ++i) {
      // Setting a limit returns once the pages are gone. MADV_PAGEOUT would leave them in the swap cache.
      cgroup->limit_memory(64 << 20);
      cgroup->limit_memory(1 << 30);
      jvm->ask("gc 1");
    }
  });
  expect_verdict(pauses, 3, "page_faults", {"major"});
}

TEST_F(VerdictsOnMemory, ALimitIsReclaim) {
  cgroup->limit_memory(96 << 20);
  expect_verdict(jvm->pauses_during([&] { jvm->ask("gc 3"); }), 3, "reclaim", {cgroup->name(), "(96M)"});
}

}  // namespace
}  // namespace jvmscope::tests
