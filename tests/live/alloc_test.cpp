// `alloc` and `diff` against planted numbers of objects, ThreadMXBean and the JVM's own class histogram.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <sstream>

#include "tests/support/configurations.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

using testing::HasSubstr;

struct Vm {
  Jdk jdk;
  Arguments flags;
  int64_t small_bytes = 24;  // The size of an Allocator$Small.

  Arguments java(const Arguments& sizes) const { return jdk.java(flags + sizes, {"Allocator"}); }
};

std::ostream& operator<<(std::ostream& out, const Vm& setup) {
  out << setup.jdk;
  for (const std::string& flag : setup.flags) out << (flag.starts_with("-XX:-") ? "_No" : "_") << flag.substr(8);
  return out;
}

const std::vector<Vm>& setups() {
  static const std::vector<Vm> all{
      {{8}, {"-XX:+UseParallelGC"}},
      {{8}, {"-XX:+UseConcMarkSweepGC", "-XX:-UseCompressedOops"}, 32},
      {{8}, {"-XX:+UseG1GC"}},
      {{11}, {"-XX:+UseG1GC"}},
      {{17}, {"-XX:+UseSerialGC", "-XX:-UseCompressedOops"}},
      {{21}, {"-XX:+UseG1GC"}},
      {{25}, {"-XX:+UseParallelGC", "-XX:+UseCompactObjectHeaders"}, 16},
  };
  return all;
}

int64_t allocate(Child& jvm, const std::string& jobs) {
  return std::stoll(jvm.ask(jobs));
}

std::string json_of(const Arguments& arguments) {
  const Outcome outcome = run(jvmscope(arguments + Arguments{"--format", "json"}));
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  return outcome.out;
}

Json summary_of(const std::string& output) {
  return objects_of("alloc_summary", output).at(0);
}

Json class_in(const std::string& output, std::string_view name) {
  return named(objects_of("class", output), name);
}

void jcmd(const Jdk& jdk, const Child& jvm, const Arguments& command, std::string* answer = nullptr) {
  const Outcome outcome = run(Arguments{jdk.home() / "bin/jcmd", jvm.pid_text()} + command);
  if (outcome.status != 0) throw std::runtime_error(outcome.out + outcome.err);
  if (answer != nullptr) *answer = outcome.out;
}

class Alloc : public testing::TestWithParam<Vm> {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    REQUIRE_JDK(GetParam().jdk);
  }

  /// What `mixed COUNT` and three float[1000001] leave.
  static void expect_planted(const std::string& output, int64_t count) {
    EXPECT_EQ(class_in(output, "Allocator$Small").at("count"), count);
    EXPECT_EQ(class_in(output, "Allocator$Small").at("bytes"), count * GetParam().small_bytes);
    EXPECT_EQ(class_in(output, "Allocator$Small").at("exact"), true) << Json(objects_of("finding", output));
    EXPECT_EQ(class_in(output, "Allocator$Wide").at("count"), count / 2);
    EXPECT_EQ(class_in(output, "Allocator$Wide[]").at("lengths"), Json::array({{{"length", 7}, {"count", count / 5}}}));
    EXPECT_EQ(class_in(output, "float[]").at("count"), 3);
  }
};

INSTANTIATE_TEST_SUITE_P(On, Alloc, testing::ValuesIn(setups()), testing::PrintToStringParamName());

// An object stays readable while eden fills once more, which the naps stretch to more than a second.
TEST_P(Alloc, CountsEveryObjectAcrossCollections) {
  Child jvm(GetParam().java({"-Xms400m", "-Xmx400m", "-Xmn80m", "-XX:-TieredCompilation"}));
  jvm.await_out("ready\n");
  allocate(jvm, "mixed 10, floats 1 1, threads 1 1, nap 1");
  Watch alloc("alloc", jvm);
  int64_t truth = allocate(jvm, "floats 3 1000001");
  for (int batch = 0; batch < 40; ++batch) truth += allocate(jvm, "mixed 20000, nap 60");
  const std::string output = alloc.stop();

  expect_planted(output, 800'000);
  EXPECT_EQ(summary_of(output).at("coverage"), 1);
  EXPECT_NEAR(summary_of(output).at("bytes"), truth, truth * 0.001);
  EXPECT_THAT(class_in(output, "int[]").at("lengths"), testing::Contains(Json{{"length", 201}, {"count", 80'000}}));
  EXPECT_THAT(class_in(output, "int[]").at("stacks").at(0).dump(), HasSubstr("Allocator.mixed"));
  EXPECT_EQ(objects_of("alloc_thread", output).at(0).at("name"), "main");
}

TEST_P(Alloc, CountsWhatIsInEdenAndInTheHeapAsTheJvmDoes) {
  Child jvm(GetParam().java({"-Xms600m", "-Xmx600m", "-Xmn300m"}));
  jvm.await_out("ready\n");
  allocate(jvm, "kept-holders 300 1001, gc");
  const int64_t truth = allocate(jvm, "mixed 300000, floats 3 1000001");
  const std::string eden = json_of({"alloc", jvm.pid_text(), "--since-gc"});
  expect_planted(eden, 300'000);
  EXPECT_NEAR(summary_of(eden).at("bytes"), truth, truth * 0.001);
  EXPECT_THAT(eden, testing::Not(HasSubstr("Allocator$Holder")));

  const std::string heap = json_of({"alloc", jvm.pid_text(), "--heap"});
  const Scratch scratch;
  std::string histogram;
  jcmd(GetParam().jdk, jvm, {"GC.class_histogram", "-all"}, &histogram);
  jcmd(GetParam().jdk, jvm, {"GC.heap_dump", "-all", scratch / "all.hprof"});
  const std::string dump = json_of({"alloc", scratch / "all.hprof"});
  const bool walks_old = GetParam().flags[0] != "-XX:+UseConcMarkSweepGC";
  EXPECT_EQ(summary_of(heap).at("coverage") == 1, walks_old);

  const std::map<std::string, std::string> names{{"Allocator$Small", "Allocator$Small"},
                                                 {"[LAllocator$Wide;", "Allocator$Wide[]"},
                                                 {"Allocator$Holder", "Allocator$Holder"},
                                                 {"[F", "float[]"}};
  size_t compared = 0;
  std::istringstream lines(histogram);
  for (std::string line, rank, name; std::getline(lines, line);) {
    int64_t count = 0;
    int64_t bytes = 0;
    if (!(std::istringstream(line) >> rank >> count >> bytes >> name) || !names.contains(name)) continue;
    ++compared;
    for (const std::string* output : {&dump, &heap}) {
      if (output == &heap && !walks_old) continue;
      EXPECT_EQ(class_in(*output, names.at(name)).at("count"), count) << name;
      EXPECT_EQ(class_in(*output, names.at(name)).at("bytes"), bytes) << name;
    }
  }
  EXPECT_EQ(compared, names.size()) << histogram;
}

class AllocCommand : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  static Arguments java(const Arguments& flags) { return default_jdk.java(flags, {"Allocator"}); }

  Scratch scratch;
};

TEST_F(AllocCommand, NamesThreadsThatLivedForAMoment) {
  Child jvm(java({"-XX:+UseG1GC", "-Xms300m", "-Xmn200m"}));
  jvm.await_out("ready\n");
  Watch alloc("alloc", jvm);
  allocate(jvm, "threads 20 1234, nap 300");
  // The last ones may still be exiting, when a thread has no name to read.
  const Json thread = named(objects_of("alloc_thread", alloc.stop()), "short-lived-allocator-1");
  EXPECT_EQ(named(thread.at("classes").get<std::vector<Json>>(), "Allocator$Small").at("count"), 1234);
}

TEST_F(AllocCommand, CallsNothingExactOnceItHasFallenBehind) {
  Child jvm(java({"-XX:+UseParallelGC", "-Xmn16m"}));
  jvm.await_out("ready\n");
  Watch alloc("alloc", jvm);
  alloc.signal(SIGSTOP);
  const int64_t truth = allocate(jvm, "small 10000000");
  alloc.signal(SIGCONT);
  const std::string output = alloc.stop();

  EXPECT_LT(summary_of(output).at("coverage"), 0.9);
  EXPECT_NEAR(summary_of(output).at("bytes"), truth, truth * 0.001);
  EXPECT_THAT(output, testing::Not(HasSubstr(R"("exact":true)")));
  EXPECT_EQ(objects_of("finding", output).at(0).at("id"), "incomplete_census");
  const Json small = class_in(output, "Allocator$Small");
  EXPECT_LE(small.at("counted_bytes"), 240'000'000);
  EXPECT_NEAR(small.at("bytes"), 240e6, 24e6);
}

TEST_F(AllocCommand, CannotSayHowMuchOfCmsItMissedWithoutCounters) {
  REQUIRE_JDK(Jdk{8});
  Child jvm(Jdk{8}.java({"-XX:+UseConcMarkSweepGC", "-XX:-UsePerfData"}, {"Allocator"}));
  jvm.await_out("ready\n");
  EXPECT_EQ(summary_of(json_of({"alloc", jvm.pid_text(), "--heap"})).at("coverage"), nullptr);
}

using AllocWithoutEden = Configured;
INSTANTIATE_TEST_SUITE_P(On, AllocWithoutEden, testing::ValuesIn(collectors_without_eden()), Configured::name_of);

TEST_P(AllocWithoutEden, IsSampled) {
  // It never collects in so large a heap, so no sample loses its class to the chance that it was unloaded.
  Child jvm(GetParam().jdk.java(GetParam().flags + Arguments{"-Xmx3g"}, {"Allocator"}));
  jvm.await_out("ready\n");
  Watch alloc("alloc", jvm);
  const int64_t truth = allocate(jvm, "small 5000000");
  const std::string output = alloc.stop();
  EXPECT_EQ(summary_of(output).at("basis"), "sampled");
  EXPECT_NEAR(class_in(output, "Allocator$Small").at("bytes"), truth, truth * 0.1);
  EXPECT_EQ(class_in(output, "Allocator$Small").at("count"), nullptr);
  EXPECT_THAT(run(jvmscope({"alloc", jvm.pid_text(), "--heap"})).err, HasSubstr("this heap cannot be walked"));
}

// A quarter of the arrays of the example in docs/allocation-regression.md, so a quarter of its difference.
TEST_F(AllocCommand, FindsArraysThatGrewByATenthOfAPerCent) {
  const auto run_with = [&](const std::string& name, const std::string& length) {
    Child jvm(java({"-XX:+UseParallelGC", "-Xms1g", "-Xmx1g", "-Xmn800m"}));
    jvm.await_out("ready\n");
    Child record(jvmscope({"record", "--exact", jvm.pid_text(), "-o", scratch / (name + ".jvms")}));
    record.await_err("recording");
    allocate(jvm, "holders 500 " + length);
    ASSERT_EQ(record.interrupt().status, 0);
    jcmd(default_jdk, jvm, {"GC.heap_dump", "-all", "-gz=1", scratch / (name + ".hprof")});
  };
  run_with("a", "102400");
  run_with("again", "102400");
  run_with("b", "102500");

  for (const std::string kind : {".jvms", ".hprof"}) {
    const Outcome worse = run(jvmscope(
        {"diff", scratch / ("a" + kind), scratch / ("b" + kind), "--fail-above", "0.05%", "--format", "json"}));
    EXPECT_EQ(worse.status, 3) << worse.err;
    const Json first = objects_of("class_delta", worse.out).at(0);
    EXPECT_EQ(first.at("name"), "double[]");
    EXPECT_EQ(first.at("count_delta"), 0);
    EXPECT_EQ(first.at("bytes_delta"), 400'000);
    EXPECT_EQ(first.at("change"), "larger");
    EXPECT_EQ(
        run(jvmscope({"diff", scratch / ("a" + kind), scratch / ("again" + kind), "--fail-above", "0.05%"})).status, 0);
  }
  const std::string each = json_of({"diff", scratch / "a.jvms", scratch / "b.jvms", "--per", "500"});
  EXPECT_EQ(objects_of("class_delta", each).at(0).at("bytes_delta"), 800);
  EXPECT_THAT(objects_of("class_delta", each).at(0).at("stacks").dump(), HasSubstr("Allocator.holders"));

  std::filesystem::resize_file(scratch / "b.hprof", std::filesystem::file_size(scratch / "b.hprof") * 3 / 4);
  const Outcome cut = run(jvmscope({"alloc", scratch / "b.hprof"}));
  EXPECT_EQ(cut.status, 1);
  EXPECT_THAT(cut.err, HasSubstr("cut off"));
  EXPECT_THAT(cut.out, HasSubstr("double[]"));
  EXPECT_EQ(run(jvmscope({"diff", scratch / "a.hprof", scratch / "b.hprof", "--fail-above", "1%"})).status, 1);
}

TEST_F(AllocCommand, CountsALaunchedJvmFromItsBirth) {
  const std::string output =
      run(jvmscope(Arguments{"alloc", "--format", "json", "--"} + java({"-XX:+UseSerialGC", "-Xmn200m", "-Xms300m"}) +
                   Arguments{"small 100000", "nap 1500"}))
          .out;
  EXPECT_EQ(class_in(output, "Allocator$Small").at("counted_bytes"), 2'400'000);
  EXPECT_GT(summary_of(output).at("coverage"), 0.99);
  // The primitive types' are among the first objects of any JVM, and all others follow.
  EXPECT_GT(class_in(output, "java.lang.Class").at("count"), 400);
}

TEST_F(AllocCommand, ComparesGcLogs) {
  for (const std::string count : {"20000000", "30000000"}) {
    run(java({"-XX:+UseSerialGC", "-Xmn10m", "-Xlog:gc*:" + scratch / (count + ".log")}) + Arguments{"small " + count});
  }
  const Arguments diff{"diff", scratch / "20000000.log", scratch / "30000000.log", "--fail-above", "10%"};
  const Outcome worse = run(jvmscope(diff + Arguments{"--format", "json"}));
  EXPECT_EQ(worse.status, 3);
  EXPECT_NEAR(named(objects_of("total_delta", worse.out), "allocated_bytes").at("delta"), 240e6, 24e6);
  EXPECT_EQ(run(jvmscope(diff + Arguments{"--per", "20,30"})).status, 0);
}

}  // namespace
}  // namespace jvmscope::tests
