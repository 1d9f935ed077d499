// What default `record` costs Tomcat, H2 and javac, beside JFR and async-profiler.
//
// A program's speed drifts by more than any of these costs, so each stretch under a profiler is set against the
// stretches just before and after it.
#include <bpf/bpf.h>

#include "tests/bench/bench.hpp"
#include "tests/bench/profilers.hpp"
#include "tests/support/real_programs.hpp"

namespace jvmscope::bench {
namespace {

using namespace tests;

void work_for(RealProgram& program, double seconds) {
  while (seconds > 0) seconds -= seconds_taken([&] { program.work(); });
}

/// In per cent, round by round.
Figures throughput_lost(RealProgram& program, const Profiler& profiler, int rounds) {
  double after = program.work();
  const Trial round = [&] {
    double watched = 0;
    profiler([&](std::optional<Pid>) { watched = program.work(); });
    const double before = std::exchange(after, program.work());
    return 100 * (1 - 2 * watched / (before + after));
  };
  return interleave(rounds, {round})[0];
}

/// Returns jvmscope's own share of a CPU, in per cent, once it has met the program's code.
double settled_cost(RealProgram& program, const Profiler& record) {
  double own = 0;
  record([&](std::optional<Pid> pid) {
    work_for(program, 10);
    own = 100 * share_of_cpu(pid, [&] { work_for(program, 10); });
    report("record, its own CPU", {own}, "% of a CPU");

    const Descriptor statistics(bpf_enable_stats(BPF_STATS_RUN_TIME));
    const double seconds = seconds_taken([&] { work_for(program, 3); });
    report("record, its BPF programs, slowed by being timed", {100 * bpf_seconds(*pid) / seconds}, "% of a CPU");
    report("record, peak resident memory", {peak_resident_megabytes(*pid)}, "MB", 100);
  });
  return own;
}

void measure(RealProgram&& program, int rounds) {
  const Scratch scratch;
  work_for(program, 20);
  report("alone", interleave(3, {[&] { return program.work(); }})[0], "a second");

  const Profiler record = ours(program.jvm(), {"record", "-o", scratch / "run.jvms"});
  const double own = settled_cost(program, record);
  Figures costs = throughput_lost(program, record, rounds);
  for (double& cost : costs) cost += own;
  report_mean("record, throughput lost and its own CPU", costs, "%", 1);

  const auto peer = [&](std::string_view name, const Profiler& profiler) {
    // The first start makes the JVM compile much of the program again.
    profiler([&](std::optional<Pid>) { work_for(program, 5); });
    report_mean(fmt::format("{}, throughput lost", name), throughput_lost(program, profiler, rounds / 2), "%");
  };
  if (const auto asprof = async_profiler(
          program.jvm(), {"-e", "cpu", "-i", "20ms", "--alloc", "512k", "-o", "jfr", "-f", scratch / "run.jfr"})) {
    peer("async-profiler, CPU and allocation", *asprof);
  }
  for (const char* settings : {"default", "profile"})
    peer(fmt::format("JFR {}", settings), flight_recorder(program.jvm(), settings));
}

const Benchmark tomcat("real/tomcat", [] { measure(Tomcat(), 20); });
const Benchmark h2("real/h2", [] { measure(H2(), 20); });
const Benchmark javac("real/javac", [] { measure(Javac(), 14); });

}  // namespace
}  // namespace jvmscope::bench
