// `numa` and `membench` against the kernel's own accounts. scripts/test-in-vm has the two nodes that some of this
// needs.
#include <gmock/gmock.h>
#include <sched.h>

#include <filesystem>

#include "tests/support/jdk.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr double heap_bytes = 128 << 20;

class TouchedHeap : public Child {
 public:
  TouchedHeap(const Arguments& wrapper, const Arguments& flags)
      : Child(wrapper + default_jdk.java(flags + Arguments{"-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch"}, {"Churn"})) {
    await_out("ready\n");
  }

  std::string placement() const { return Watch("numa", *this).stop(); }

  /// A figure of /proc, such as "AnonHugePages:" in "smaps_rollup".
  double figure(const std::string& file, const std::string& name) const {
    const std::string text = read_file(fmt::format("/proc/{}/{}", pid_text(), file)).value();
    return std::stod(text.substr(text.find(':', text.find(name)) + 1));
  }
};

std::vector<std::string> finding_ids(const std::string& output) {
  std::vector<std::string> ids;
  for (const Json& finding : objects_of("finding", output)) ids.push_back(finding["id"]);
  return ids;
}

class Placement : public testing::TestWithParam<std::string> {};

TEST_P(Placement, FindsTheWholeHeapAndItsHugePages) {
  REQUIRE_ROOT();
  const TouchedHeap jvm({}, {"-XX:+Use" + GetParam() + "GC", "-XX:+UseTransparentHugePages", "-Xlog:disable"});
  const Json heap = named(objects_of("heap_space", jvm.placement()), "heap");
  EXPECT_NEAR(heap["committed_bytes"].get<double>(), heap_bytes, 0.02 * heap_bytes);
  EXPECT_GT(heap["resident_bytes"], GetParam() == "Z" ? 0.3 * heap_bytes : 0.98 * heap_bytes);
  // The code cache and G1's tables can have a few too.
  const double huge_bytes =
      1024 * (jvm.figure("smaps_rollup", "AnonHugePages") + jvm.figure("smaps_rollup", "ShmemPmdMapped"));
  if (GetParam() != "Z") {
    EXPECT_NEAR(heap["huge_share"].get<double>(), std::min(huge_bytes / heap_bytes, 1.0), 0.3);
  }
}

INSTANTIATE_TEST_SUITE_P(Of, Placement, testing::Values("Serial", "Parallel", "G1", "Z", "Shenandoah"),
                         [](const auto& test) { return test.param; });

TEST(Numa, MoreGcThreadsThanCpusIsAFinding) {
  REQUIRE_ROOT();
  const Arguments one_cpu{"taskset", "-c", std::to_string(sched_getcpu())};
  EXPECT_THAT(finding_ids(TouchedHeap(one_cpu, {"-XX:+UseParallelGC", "-XX:ParallelGCThreads=4"}).placement()),
              Contains("too_many_gc_threads"));
  EXPECT_THAT(finding_ids(TouchedHeap(one_cpu, {"-XX:+UseParallelGC"}).placement()),
              Not(Contains("too_many_gc_threads")));
}

/// Has the main thread run on CPU 0 and CPU 1 in turn. Returns the nodes' sum of one of their figures for Java threads.
double sum_after_moves(int moves, const std::string& key) {
  TouchedHeap jvm({"taskset", "-c", "0"}, {"-XX:+UseSerialGC"});
  const std::string threads = run(jvmscope({"top", jvm.pid_text(), "-d", "10ms", "--format", "json"})).out;
  const int main = named(objects_of("thread", threads), "main")["tid"];
  Watch numa("numa", jvm);
  for (int move = 0; move <= moves; ++move) {
    cpu_set_t cpus{};
    CPU_SET(move % 2, &cpus);
    if (sched_setaffinity(main, sizeof cpus, &cpus) != 0) throw std::runtime_error("cannot move the thread");
    jvm.ask("allocate 0");
  }
  double sum = 0;
  for (const Json& node : objects_of("numa_node", numa.stop())) sum += node["java"][key].get<double>();
  return sum;
}

TEST(Numa, PlantedMigrationsAreCounted) {
  REQUIRE_ROOT();
  REQUIRE_THAT(sysconf(_SC_NPROCESSORS_ONLN) >= 2, "it takes two CPUs");
  EXPECT_NEAR(sum_after_moves(100, "migrations"), 100, 5);
}

class TwoNodes : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    if (!std::filesystem::exists("/sys/devices/system/node/node1/cpu1") ||
        std::filesystem::exists("/sys/devices/system/node/node2"))
      GTEST_SKIP() << "this is for the machine of scripts/test-in-vm, which has a node for each of two CPUs";
  }
};

TEST_F(TwoNodes, ABoundHeapIsOnOneNode) {
  const std::string output = TouchedHeap({"numactl", "--membind=1"}, {"-XX:+UseParallelGC"}).placement();
  for (const Json& space : objects_of("heap_space", output)) {
    EXPECT_EQ(space["layout"], "one_node") << space;
    EXPECT_EQ(space["nodes"][1]["share"], 1) << space;
  }
  EXPECT_THAT(finding_ids(output), Contains("heap_on_one_node"));
  EXPECT_THAT(output, HasSubstr("-XX:+UseNUMA"));
}

TEST_F(TwoNodes, AnInterleavedHeapIsReportedAsSuch) {
  const std::string output = TouchedHeap({"numactl", "--interleave=all"}, {"-XX:+UseG1GC"}).placement();
  const Json heap = named(objects_of("heap_space", output), "heap");
  EXPECT_EQ(heap["layout"], "interleaved") << heap;
  EXPECT_NEAR(heap["nodes"][0]["share"].get<double>(), 0.5, 0.15);
  EXPECT_THAT(finding_ids(output), Not(Contains("heap_on_one_node")));
}

TEST_F(TwoNodes, MigrationsBetweenThemAreCounted) {
  EXPECT_NEAR(sum_after_moves(40, "node_migrations"), 40, 5);
}

TEST_F(TwoNodes, MembenchMeasuresEveryPair) {
  const Outcome outcome = run(jvmscope({"membench", "--tests", "nodes", "--size", "4m", "--format", "json"}));
  std::vector<std::pair<int, int>> pairs;
  for (const Json& pair : objects_of("node_pair", outcome.out))
    pairs.emplace_back(pair["cpu_node"], pair["memory_node"]);
  EXPECT_EQ(pairs, (std::vector<std::pair<int, int>>{{0, 0}, {0, 1}, {1, 0}, {1, 1}})) << outcome.err;
}

TEST(Membench, ShowsTheCachesAndWhatPrefetchingAndVectorsBuy) {
  const Outcome outcome = run(jvmscope({"membench", "--max-size", "16m", "--format", "json"}));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const std::vector<Json> sizes = objects_of("working_set", outcome.out);
  ASSERT_EQ(sizes.size(), 13);
  const Json& smallest = sizes.front();
  const Json& largest = sizes.back();
  EXPECT_EQ(smallest["fits"], "L1");
  EXPECT_GT(largest["latency_ns"]["random"], 3 * smallest["latency_ns"]["random"].get<double>());
  EXPECT_GT(largest["latency_ns"]["random"], 1.5 * largest["latency_ns"]["sequential"].get<double>());
  EXPECT_GT(smallest["sweep_bytes_per_s"]["vector"], 4 * smallest["sweep_bytes_per_s"]["byte"].get<double>());
  EXPECT_EQ(objects_of("page_size", outcome.out).at(0)["huge_share"], 0);
  EXPECT_EQ(objects_of("thread_scaling", outcome.out).back()["threads"],
            objects_of("machine", outcome.out).at(0)["cpus"]);

  EXPECT_THAT(run(jvmscope({"membench", "--max-size", "128k", "--tests", "sizes"})).out, HasSubstr("L1 "));
  const Outcome refused = run(jvmscope({"membench", "--size", "900000g"}));
  EXPECT_EQ(refused.status, 2);
}

}  // namespace
}  // namespace jvmscope::tests
