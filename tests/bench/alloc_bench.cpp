// What a census costs, beside a heap dump and beside merely reading one.
#include "tests/bench/bench.hpp"
#include "tests/support/jdk.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::bench {
namespace {

using namespace tests;

constexpr int rounds = 3;

Arguments dump_command(const Child& jvm, const std::string& path) {
  return {default_jdk.home() / "bin/jcmd", jvm.pid_text(), "GC.heap_dump", "-all", "-overwrite", path};
}

Arguments large_eden() {
  return default_jdk.java({"-XX:+UseParallelGC", "-Xms3g", "-Xmx3g", "-Xmn2800m"}, {"Allocator"});
}

void census_of_eden() {
  const Scratch scratch;
  Child jvm(large_eden());
  jvm.await_out("ready\n");
  jvm.ask("holders 2320 102400");
  const auto seconds = interleave(rounds, {seconds_of(jvmscope({"alloc", jvm.pid_text(), "--since-gc"})),
                                           seconds_of(dump_command(jvm, scratch / "eden.hprof"))});
  report("alloc --since-gc, 1.9 GB of arrays", seconds[0], "s", 0.3);
  report_against("the same", seconds[0], "jcmd GC.heap_dump -all", seconds[1], "s");
}

void histogram_of_dump() {
  for (const char* job : {"holders 2440 102400", "mixed 9600000", "small 54000000"}) {
    const Scratch scratch;
    const std::string dump = scratch / "heap.hprof";
    {
      Child jvm(large_eden());
      jvm.await_out("ready\n");
      jvm.ask(job);
      report(fmt::format("alloc --heap after {}", job), {seconds_of(jvmscope({"alloc", jvm.pid_text(), "--heap"}))()},
             "s");
      run(dump_command(jvm, dump));
    }
    const auto seconds = interleave(rounds, {seconds_of(jvmscope({"alloc", dump})), seconds_of({"cat", dump})});
    report_against(
        fmt::format("histogram of a {:.1f} GB dump", static_cast<double>(std::filesystem::file_size(dump)) / 1e9),
        seconds[0], "cat", seconds[1], "s", 2);

    // It waits for more until the pipe is closed, by when all has been read.
    Child reader({"bash", "-c", fmt::format("exec {} alloc <(cat '{}'; echo read >&2; read)", jvmscope({})[0], dump)});
    reader.await_err("read\n");
    report("its resident memory", {peak_resident_megabytes(reader.pid())}, "MB", 100);
  }
}

void following() {
  for (const char* collector : {"-XX:+UseParallelGC", "-XX:+UseG1GC"}) {
    Child jvm(default_jdk.java({collector, "-Xms2g", "-Xmx2g", "-Xmn1280m", "-XX:+AlwaysPreTouch"}, {"Allocator"}));
    jvm.await_out("ready\n");
    const auto toil = [&] {
      const std::string answer = jvm.ask("toil 50000000");
      return std::stod(answer.substr(answer.find(' '))) / 1e9;
    };
    toil();
    Figures rates;
    Figures missed;
    Figures cpu;
    const Trial slowdown = [&] {
      const double before = toil();
      Watch alloc("alloc", jvm);
      const double earlier_cpu = cpu_seconds(alloc.pid());
      const double watched = toil();
      cpu.push_back((cpu_seconds(alloc.pid()) - earlier_cpu) / 1.2);
      missed.push_back(100 * (1 - objects_of("alloc_summary", alloc.stop()).at(0).at("coverage").get<double>()));
      rates.push_back(1.2 / watched);
      return 100 * (2 * watched / (before + toil()) - 1);
    };
    report(fmt::format("JVM slowed while followed, {}", collector), interleave(7, {slowdown})[0], "%", 2);
    report("its rate of small objects", rates, "GB/s");
    report("bytes missed", missed, "%", 0.1);
    report("jvmscope's CPU time for each GB", cpu, "s", 1);
  }
}

const Benchmark eden("alloc/eden", census_of_eden);
const Benchmark dumps("alloc/dumps", histogram_of_dump);
const Benchmark follows("alloc/following", following);

}  // namespace
}  // namespace jvmscope::bench
