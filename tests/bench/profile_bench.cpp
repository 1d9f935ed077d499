// What `profile` and `stacks` cost, beside async-profiler, JFR and jstack. ASPROF names async-profiler's `asprof`.
//
// Our cost is the JVM's slowdown plus jvmscope's own CPU time. The peers run inside the JVM, and are charged only for
// its slowdown.
#include <thread>

#include "tests/bench/bench.hpp"
#include "tests/bench/profilers.hpp"
#include "tests/support/jdk.hpp"

namespace jvmscope::bench {
namespace {

using namespace std::chrono_literals;
using namespace tests;

constexpr int rounds = 5;

Profiler own_profile(const Child& jvm, const Arguments& options) {
  return ours(jvm, Arguments{"profile", "-n", "1"} + options);
}

/// In per cent, against the JVM's speed just before and just after.
Trial cost_to_toil(Child& jvm, const Profiler& profiler) {
  return [&jvm, profiler] {
    const auto rate = [&](const char* milliseconds) { return std::stod(jvm.ask(milliseconds)); };
    const double before = rate("300");
    double profiled = 0;
    double own_cpu = 0;
    profiler([&](std::optional<Pid> process) {
      rate("300");
      own_cpu = share_of_cpu(process, [&] { profiled = rate("700"); });
    });
    return 100 * (1 - 2 * profiled / (before + rate("300")) + own_cpu);
  };
}

struct Targets {
  std::optional<double> cost{};
  std::optional<double> ratio{};
};

template <class Cost>
void compare(const std::string& work, std::string_view unit, const Cost& cost_of, const Profiler& own,
             const std::optional<Profiler>& asprof, const std::optional<Profiler>& jfr, Targets targets) {
  std::vector<Trial> trials;
  for (const auto& profiler : {std::optional(own), asprof, jfr}) {
    if (profiler) trials.push_back(cost_of(*profiler));
  }
  const std::vector<Figures> costs = interleave(rounds, trials);
  report(work, costs[0], unit, targets.cost);
  if (asprof) report_against(work, costs[0], "async-profiler", costs[1], unit, targets.ratio);
  if (jfr) report_against(work, costs[0], "JFR", costs.back(), unit);
}

void cpu(const std::string& interval) {
  Child jvm(default_jdk.java({}, {"Toil", "compute", "128"}));
  jvm.ask("1500");
  const Arguments options{"-e", "cpu", "-i", interval};
  compare("depth 128, every " + interval, "%", std::bind_front(cost_to_toil, std::ref(jvm)), own_profile(jvm, options),
          async_profiler(jvm, options), {}, {.ratio = 0.5});
}

void allocation(const std::string& collector, double target, bool with_jfr) {
  Child jvm(default_jdk.java({"-XX:+Use" + collector + "GC", "-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"},
                             {"Toil", "allocate", "64"}));
  jvm.ask("1000");
  const double gigabytes = std::stod(jvm.ask("500")) * (16 << 10) / 1e9;
  compare(fmt::format("{}, depth 64, {:.1f} GB/s", collector, gigabytes), "%",
          std::bind_front(cost_to_toil, std::ref(jvm)), own_profile(jvm, {"-e", "alloc"}),
          async_profiler(jvm, {"-e", "alloc"}),
          with_jfr ? std::optional(flight_recorder(jvm, "profile")) : std::nullopt, {.cost = target});
}

void off_cpu(const Arguments& placement) {
  Child jvm(placement + default_jdk.java({}, {"Toil", "pass", "16"}));
  jvm.ask("1000");
  compare(fmt::format("{:.0f} hand-offs a second", 2 * std::stod(jvm.ask("500"))), "%",
          std::bind_front(cost_to_toil, std::ref(jvm)), own_profile(jvm, {"-e", "offcpu"}),
          async_profiler(jvm, {"-e", "context-switches", "-i", "1"}), {}, {.cost = 10});
}

void wall_clock() {
  Child jvm(default_jdk.java({"-Xss256k"}, {"Idlers", "5000"}));
  jvm.await_out("ready");
  const auto rate_of = [&](std::optional<Pid> profiler) {
    double own = 0;
    const double of_jvm =
        share_of_cpu(jvm.pid(), [&] { own = share_of_cpu(profiler, [] { std::this_thread::sleep_for(1s); }); });
    return 1000 * (of_jvm + own);
  };
  const double idle = rate_of(std::nullopt);
  const auto cost_of = [&](const Profiler& profiler) -> Trial {
    return [&, profiler] {
      double cost = 0;
      profiler([&](std::optional<Pid> process) {
        std::this_thread::sleep_for(1200ms);
        cost = rate_of(process) - idle;
      });
      return cost;
    };
  };
  compare("5,000 threads, CPU a second", "ms", cost_of, own_profile(jvm, {"-e", "wall"}),
          async_profiler(jvm, {"-e", "wall"}), {}, {.ratio = 0.25});
}

void dump() {
  Child jvm(default_jdk.java({"-Xss256k"}, {"Idlers", "5000"}));
  jvm.await_out("ready");
  const auto times = interleave(rounds, {seconds_of(jvmscope({"stacks", jvm.pid_text()})),
                                         seconds_of({default_jdk.home() / "bin/jstack", jvm.pid_text()})});
  report("5,000 threads", times[0], "s", 0.2);
  report_against("5,000 threads", times[0], "jstack", times[1], "s");
}

const Benchmark cpu_slow("profile/cpu-1kHz", [] { cpu("1ms"); });
const Benchmark cpu_fast("profile/cpu-5kHz", [] { cpu("200us"); });
const Benchmark g1("profile/alloc-g1", [] { allocation("G1", 5, true); });
const Benchmark parallel("profile/alloc-parallel", [] { allocation("Parallel", 1.5, false); });
const Benchmark wall("profile/wall", wall_clock);
const Benchmark two_cpus("profile/offcpu-two-cpus", [] { off_cpu({}); });
const Benchmark one_cpu("profile/offcpu-one-cpu", [] { off_cpu({"taskset", "-c", "0"}); });
const Benchmark stacks("stacks/5000-threads", dump);

}  // namespace
}  // namespace jvmscope::bench
