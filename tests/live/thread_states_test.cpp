// `top` against threads that are planted in known states, on every JDK.
#include <gmock/gmock.h>
#include <sched.h>
#include <sys/resource.h>

#include <csignal>
#include <sstream>

#include "tests/support/cgroup.hpp"
#include "tests/support/jdk.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

const Arguments quick{"-i", "300ms"};

const std::map<std::string, std::string> state_of_kind{
    {"monitor", "lock"}, {"lock", "lock"},  {"read-lock", "lock"}, {"wait", "wait"},
    {"queue", "wait"},   {"latch", "wait"}, {"sleep", "sleep"},    {"socket", "sleep"},
};

class Planter : public Child {
 public:
  explicit Planter(const Jdk& jdk, const Arguments& flags = {})
      : Child(jdk.java(Arguments{"-Xmx128m"} + flags, {"States"})) {
    await_out("ready\n");
  }

  int plant(const std::string& kind, const std::string& name) { return std::stoi(ask("plant " + kind + " " + name)); }

  void plant_on_first_cpu(const std::string& kind, const std::string& name) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(0, &cpus);
    ASSERT_EQ(sched_setaffinity(plant(kind, name), sizeof cpus, &cpus), 0);
  }

  double cpu_ns_of(int tid) const {
    return std::stod(read_file(fmt::format("/proc/{}/task/{}/schedstat", pid_text(), tid)).value());
  }
};

double sum_of(const std::string& key, const std::vector<Json>& threads, std::string_view name_prefix) {
  double sum = 0;
  for (const Json& thread : threads) {
    // What is not known in one interval is counted in the next.
    if (thread["name"].get<std::string>().starts_with(name_prefix) && !thread[key].is_null())
      sum += thread[key].get<double>();
  }
  return sum;
}

void expect_planted_states(Planter& jvm) {
  std::map<std::string, int> tids;
  const auto plant_all = [&](const std::string& when) {
    for (const auto& [kind, state] : state_of_kind) tids[kind + when] = jvm.plant(kind, kind + when);
  };
  plant_all(", blocked before the watch began");
  Watch top("top", jvm, quick);
  plant_all(", blocked while being watched");

  const std::vector<Json> threads = top.next_interval();
  for (const auto& [name, tid] : tids) {
    const Json thread = named(threads, name);
    EXPECT_EQ(thread["tid"], tid);
    EXPECT_EQ(thread["kind"], "java");
    EXPECT_GE(share_of(thread, {state_of_kind.at(name.substr(0, name.find(',')))}), 0.9) << thread;
  }
  // NUMA balancing hides pages at random, and a block that is over before the next sample then stays unread.
  const bool hides_pages = read_file("/proc/sys/kernel/numa_balancing").value_or("0\n") != "0\n";
  for (const Json& loss : objects_of("loss", top.stop()))
    EXPECT_TRUE(hides_pages && loss["what"].get<std::string>().starts_with("blocks whose Java state")) << loss;
}

class ThreadStates : public testing::TestWithParam<Jdk> {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    REQUIRE_JDK(GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(On, ThreadStates, testing::ValuesIn(all_jdks), testing::PrintToStringParamName());

TEST_P(ThreadStates, BlockedThreadsShowWhyUnderTheirFullNames) {
  Planter jvm(GetParam());
  expect_planted_states(jvm);
}

TEST_P(ThreadStates, SpinnersRunOrWaitForACpuAndEveryThreadAddsUpToTheInterval) {
  Planter jvm(GetParam());
  jvm.plant("spin", "spinning since before the watch");
  Watch top("top", jvm, quick);
  jvm.plant_on_first_cpu("spin", "crowded-out-spinner");
  // At the lowest priority it gets a seventieth of a CPU that it shares.
  jvm.plant_on_first_cpu("spin", "spinner-that-has-the-cpu");
  ASSERT_EQ(setpriority(PRIO_PROCESS, named(top.next_interval(), "crowded-out-spinner")["tid"].get<id_t>(), 19), 0);

  const std::vector<Json> threads = top.next_interval();
  EXPECT_GE(share_of(named(threads, "spinning since before the watch"), {"user", "system", "runqueue"}), 0.9);
  EXPECT_GE(share_of(named(threads, "spinner-that-has-the-cpu"), {"user", "system", "runqueue"}), 0.9);
  EXPECT_GE(share_of(named(threads, "crowded-out-spinner"), {"runqueue"}), 0.9);

  double length_ns = 0;
  for (const Json& interval : objects_of("interval", top.stop())) {
    if (interval["time_ns"] == threads.front()["time_ns"]) length_ns = interval["interval_ns"];
  }
  for (const Json& thread : threads) {
    if (thread["kind"] == "compiler" || thread["kind"] == "gc") continue;  // These come and go within an interval.
    EXPECT_NEAR(total_ns(thread), length_ns, length_ns / 100) << thread;
    EXPECT_EQ(total_ns(thread), thread["interval_ns"]);
  }
}

TEST_P(ThreadStates, CpuTimeAgreesWithProcAndAllocationWithTheJvm) {
  Planter jvm(GetParam());
  const int burner = jvm.plant("burner", "burner");
  jvm.plant("allocator", "allocator");
  Watch top("top", jvm, {"-i", "100ms"});
  const double cpu_before = jvm.cpu_ns_of(burner);
  jvm.ask("release burner");
  const double cpu_ns = jvm.cpu_ns_of(burner) - cpu_before;
  const double allocated = std::stod(jvm.ask("release allocator"));
  const double allocated_briefly = std::stod(jvm.ask("brief 100"));
  top.next_interval();

  const std::vector<Json> threads = objects_of("thread", top.stop());
  EXPECT_GT(cpu_ns, 3e8);
  EXPECT_NEAR(sum_of("cpu_ns", threads, "burner"), cpu_ns, cpu_ns / 100);
  EXPECT_GT(allocated, 2e8);
  EXPECT_EQ(sum_of("allocated_bytes", threads, "allocator"), allocated);
  // They allocate a little more on their way out, after their last look at the counter.
  EXPECT_NEAR(sum_of("allocated_bytes", threads, "a-brief-thread-with-a-long-name-λ-"), allocated_briefly,
              allocated_briefly / 1000);
}

TEST_P(ThreadStates, AllocationIsCountedToTheEndOfAJvmThatIsKilled) {
  Planter jvm(GetParam());
  jvm.plant("allocator", "allocator");
  Watch top("top", jvm, {"-i", "1h"});
  const double allocated = std::stod(jvm.ask("release allocator"));
  jvm.signal(SIGKILL);
  EXPECT_EQ(named(objects_of("pool_summary", top.finish().out), "allocator")["allocated_bytes"], allocated);
}

TEST_P(ThreadStates, NamesAreUnicodeAndFollowARenameByAnotherThread) {
  Planter jvm(GetParam());
  const std::string unicode = "größer-注文処理-😀 \"quoted\"\t\x1b[31m";
  const int tid = jvm.plant("sleep", "first-name");
  jvm.plant("sleep", "latin-1: größer als fünfzehn");
  Watch top("top", jvm, {"-i", "50ms"});
  named(top.next_interval(), "first-name");
  jvm.ask("gc");
  jvm.ask("rename first-name " + unicode);

  const std::vector<Json> threads = top.next_interval();
  EXPECT_EQ(named(threads, unicode)["tid"], tid);
  named(threads, "latin-1: größer als fünfzehn");
  EXPECT_EQ(named(threads, "main")["kind"], "java");
  EXPECT_EQ(named(threads, "VM Periodic Task Thread")["kind"], "vm");
  EXPECT_EQ(named(threads, "C2 CompilerThread0")["kind"], "compiler");
  EXPECT_EQ(named(threads, "java")["kind"], "native");
  EXPECT_TRUE(named(threads, "VM Thread")["allocated_bytes"].is_null());
  EXPECT_THAT(threads, testing::Contains(testing::Truly([](const Json& thread) { return thread["kind"] == "gc"; })));
}

TEST_P(ThreadStates, MetaspaceCodeCacheAndClassesAgreeWithTheMxBeans) {
  Planter jvm(GetParam());
  jvm.ask("pools");
  Watch top("top", jvm, {"-i", "50ms"});
  std::array<double, 3> before{};
  std::array<double, 3> after{};
  std::istringstream(jvm.ask("pools")) >> before[0] >> before[1] >> before[2];
  const Json time = top.next_interval().front()["time_ns"];
  std::istringstream(jvm.ask("pools")) >> after[0] >> after[1] >> after[2];

  const std::vector<Json> intervals = objects_of("interval", top.stop());
  const Json interval = *std::ranges::find(intervals, time, [](const Json& object) { return object["time_ns"]; });
  const std::array<double, 3> seen{interval["metaspace"]["used_bytes"], interval["code_cache"]["used_bytes"],
                                   interval["classes_loaded"]};
  for (size_t i = 0; i < seen.size(); ++i) {
    EXPECT_GE(seen[i], std::min(before[i], after[i]) * 0.98) << i;
    EXPECT_LE(seen[i], std::max(before[i], after[i]) * 1.02) << i;
  }
  EXPECT_EQ(interval["heap"]["max_bytes"], 128 << 20);
}

TEST_P(ThreadStates, AThreadThatNeedsACollectionIsStoppedByTheJvmAndAnIdleOneIsNot) {
  // Tiny young collections, one after another, take much of the time.
  Planter jvm(GetParam(), {"-XX:+UseSerialGC", "-Xmn1m"});
  jvm.plant("churn", "churner");
  jvm.plant("queue", "idler");
  Watch top("top", jvm, quick);
  const std::vector<Json> threads = top.next_interval();

  double stopped_ns = 0;
  for (const Json& interval : objects_of("interval", top.stop())) {
    if (interval["time_ns"] == threads.front()["time_ns"]) stopped_ns = interval["stopped_ns"];
  }
  const Json churner = named(threads, "churner");
  EXPECT_GT(stopped_ns, 1e7);
  // It is also held between asking for the collection and the safepoint, and may get a CPU only when that is over.
  EXPECT_GE(share_of(churner, {"safepoint", "runqueue"}) * total_ns(churner), stopped_ns * 0.8) << churner;
  EXPECT_GE(share_of(churner, {"safepoint"}) * total_ns(churner), stopped_ns * 0.3) << churner;
  EXPECT_LT(share_of(churner, {"wait", "lock", "sleep"}), 0.05) << churner;
  EXPECT_EQ(share_of(named(threads, "idler"), {"wait"}), 1);
  EXPECT_EQ(share_of(named(threads, "Reference Handler"), {"safepoint"}), 0);
}

struct Configuration {
  Jdk jdk;
  Arguments flags;
};

class ObjectLayouts : public testing::TestWithParam<Configuration> {};

INSTANTIATE_TEST_SUITE_P(With, ObjectLayouts,
                         testing::ValuesIn(std::vector<Configuration>{
                             {{8}, {"-XX:-UseCompressedOops", "-XX:+UseConcMarkSweepGC"}},
                             {{11}, {"-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"}},
                             {{17}, {"-XX:+UseShenandoahGC", "-XX:-UsePerfData"}},
                             {{17}, {"-Xint", "-Xshare:off", "-XX:-UseCompressedClassPointers", "-XX:+UseParallelGC"}},
                             {{17}, {"-XX:HeapBaseMinAddress=40g", "-XX:-CompactStrings", "-XX:+PerfDisableSharedMem"}},
                             {{21}, {"-XX:+UseZGC"}},
                             {{21}, {"-XX:+UseZGC", "-XX:+ZGenerational"}},
                             {{25}, {"-XX:+UseZGC"}},
                             {{25}, {"-XX:+UseCompactObjectHeaders"}},
                             {{25}, {"-XX:+UseShenandoahGC", "-XX:+UseCompactObjectHeaders"}},
                         }));

TEST_P(ObjectLayouts, BlockedThreadsShowWhy) {
  REQUIRE_ROOT();
  REQUIRE_JDK(GetParam().jdk);
  Planter jvm(GetParam().jdk, GetParam().flags);
  expect_planted_states(jvm);
}

TEST(Zgc, AThreadNeverGetsTheStringThatTookThePlaceOfItsName) {
  REQUIRE_ROOT();
  for (const Jdk jdk : {Jdk{17}, Jdk{21}, Jdk{25}}) {
    REQUIRE_JDK(jdk);
    Child jvm(jdk.java({"-XX:+UseZGC", "-Xmx64m"}, {"Crowds"}));
    jvm.await_out("ready\n");
    Watch top("top", jvm, {"-i", "10ms"});
    // The names lie in pages of garbage, which ZGC empties and then fills with numbers.
    for (int round = 0; round < 20; ++round) {
      jvm.ask("idle 5");
      jvm.ask("strings 500000");
      top.next_interval();
    }
    size_t whole = 0;
    for (const Json& thread : objects_of("thread", top.stop())) {
      const std::string name = thread["name"];
      ASSERT_FALSE(name.find_first_not_of("0123456789") == std::string::npos) << jdk << thread;
      whole += name.starts_with("one-of-a-great-crowd-") ? 1 : 0;
    }
    EXPECT_GT(whole, 100);
  }
}

TEST(VirtualThreads, TheMountedOneIsShownOnItsCarrier) {
  REQUIRE_ROOT();
  for (const Jdk jdk : {Jdk{21}, Jdk{25}}) {
    REQUIRE_JDK(jdk);
    Planter jvm(jdk);
    const int64_t id = std::stoll(jvm.ask("virtual checkout-request"));
    const std::vector<Json> threads = Watch("top", jvm, {"-i", "50ms"}).next_interval();
    EXPECT_EQ(named(threads, "ForkJoinPool-1-worker-1")["virtual_thread"],
              (Json{{"id", id}, {"name", "checkout-request"}}));
    EXPECT_TRUE(named(threads, "main")["virtual_thread"].is_null());
  }
}

TEST(Throttling, IsToldFromWaitingForACpuAndAgreesWithTheCgroup) {
  REQUIRE_ROOT();
  REQUIRE_THAT(Cgroup::can_create("cpu"), "no CPU cgroup can be made here");
  const Cgroup cgroup("cpu");
  Planter jvm(default_jdk);
  // Two of the three are always in the queue when the quota runs out.
  const std::array names{"spinner-1", "spinner-2", "spinner-3"};
  for (const char* name : names) jvm.plant_on_first_cpu("spin", name);
  // The cgroup adds up its time throttled on each CPU, so the JVM's other threads must stay on the spinners' CPU.
  ASSERT_EQ(
      run({"taskset", "--all-tasks", "--pid", "--cpu-list", "0", std::to_string(static_cast<int>(jvm.pid()))}).status,
      0);
  Watch top("top", jvm, {"-i", "1s"});
  cgroup.add(jvm.pid());
  cgroup.limit_cpu(10'000, 50'000);

  top.next_interval();
  const double throttled_before = cgroup.throttled_ns();
  double kernels_share = 0;
  std::vector<Json> threads;
  const auto start = std::chrono::steady_clock::now();
  threads = top.next_interval();
  kernels_share = (cgroup.throttled_ns() - throttled_before) /
                  static_cast<double>(Duration(std::chrono::steady_clock::now() - start).count());
  for (const char* name : names) {
    const Json thread = named(threads, name);
    EXPECT_GT(share_of(thread, {"throttled"}), 0.4) << thread;
    EXPECT_NEAR(share_of(thread, {"throttled"}), kernels_share, 0.15) << thread;
    EXPECT_GT(share_of(thread, {"runqueue"}), 0.05) << thread;
  }
}

}  // namespace
}  // namespace jvmscope::tests
