// What `profile` and `stacks` cost, beside async-profiler, JFR and jstack. ASPROF names async-profiler's `asprof`.
//
// Our cost is the JVM's slowdown plus jvmscope's own CPU time. The peers run inside the JVM, and are charged only for
// its slowdown.
#include <thread>

#include "tests/bench/bench.hpp"
#include "tests/support/jdk.hpp"

namespace jvmscope::bench {
namespace {

using namespace std::chrono_literals;
using namespace tests;

constexpr int rounds = 5;

/// Runs `measure` while a JVM is being profiled, and gives it the profiler's CPU clock, in seconds.
using Clock = std::function<double()>;
using Profiler = std::function<void(const std::function<void(const Clock&)>& measure)>;

void check(const Outcome& outcome) {
  if (outcome.status != 0) throw std::runtime_error("a profiler failed: " + outcome.out + outcome.err);
}

Profiler ours(const Child& jvm, const Arguments& options) {
  return [&jvm, options](const auto& measure) {
    Child profile(jvmscope(Arguments{"profile", jvm.pid_text(), "-n", "1"} + options));
    profile.await_out("JVM");
    measure([&] { return cpu_seconds(profile.pid()); });
    const Outcome outcome = profile.interrupt();
    check(outcome);
    if (outcome.out.find("lost") != std::string::npos) throw std::runtime_error("samples were lost: " + outcome.out);
  };
}

Profiler started_and_stopped(const Arguments& start, const Arguments& stop) {
  return [start, stop](const auto& measure) {
    check(run(start));
    measure([] { return 0.0; });
    check(run(stop));
  };
}

/// Nothing if there is no async-profiler.
std::optional<Profiler> async_profiler(const Child& jvm, const Arguments& options) {
  const char* asprof = std::getenv("ASPROF");
  if (asprof == nullptr) {
    std::puts("  ASPROF is not set, so async-profiler is left out");
    return std::nullopt;
  }
  return started_and_stopped(Arguments{asprof, "start"} + options + Arguments{jvm.pid_text()},
                             {asprof, "stop", "-o", "flat=1", jvm.pid_text()});
}

Profiler flight_recorder(const Child& jvm) {
  const Arguments jcmd{default_jdk.home() / "bin/jcmd", jvm.pid_text()};
  return started_and_stopped(jcmd + Arguments{"JFR.start", "name=bench", "settings=profile"},
                             jcmd + Arguments{"JFR.stop", "name=bench"});
}

/// In per cent, against the JVM's speed just before and just after.
Trial cost_to_toil(Child& jvm, const Profiler& profiler) {
  return [&jvm, profiler] {
    const auto rate = [&](const char* milliseconds) { return std::stod(jvm.ask(milliseconds)); };
    const double before = rate("300");
    double profiled = 0;
    double own_cpu = 0;
    profiler([&](const Clock& clock) {
      rate("300");
      own_cpu = -clock();
      const double seconds = seconds_taken([&] { profiled = rate("700"); });
      own_cpu = (own_cpu + clock()) / seconds;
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
  compare("depth 128, every " + interval, "%", std::bind_front(cost_to_toil, std::ref(jvm)), ours(jvm, options),
          async_profiler(jvm, options), {}, {.ratio = 0.5});
}

void allocation(const std::string& collector, double target, bool with_jfr) {
  Child jvm(default_jdk.java({"-XX:+Use" + collector + "GC", "-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"},
                             {"Toil", "allocate", "64"}));
  jvm.ask("1000");
  const double gigabytes = std::stod(jvm.ask("500")) * (16 << 10) / 1e9;
  compare(fmt::format("{}, depth 64, {:.1f} GB/s", collector, gigabytes), "%",
          std::bind_front(cost_to_toil, std::ref(jvm)), ours(jvm, {"-e", "alloc"}),
          async_profiler(jvm, {"-e", "alloc"}), with_jfr ? std::optional(flight_recorder(jvm)) : std::nullopt,
          {.cost = target});
}

void off_cpu(const Arguments& placement) {
  Child jvm(placement + default_jdk.java({}, {"Toil", "pass", "16"}));
  jvm.ask("1000");
  compare(fmt::format("{:.0f} hand-offs a second", 2 * std::stod(jvm.ask("500"))), "%",
          std::bind_front(cost_to_toil, std::ref(jvm)), ours(jvm, {"-e", "offcpu"}),
          async_profiler(jvm, {"-e", "context-switches", "-i", "1"}), {}, {.cost = 10});
}

void wall_clock() {
  Child jvm(default_jdk.java({"-Xss256k"}, {"Idlers", "5000"}));
  jvm.await_out("ready");
  const auto rate_of = [&](const Clock& clock) {
    const double before = cpu_seconds(jvm.pid()) + clock();
    std::this_thread::sleep_for(1s);
    return (cpu_seconds(jvm.pid()) + clock() - before) * 1000;
  };
  const double idle = rate_of([] { return 0.0; });
  const auto cost_of = [&](const Profiler& profiler) -> Trial {
    return [&, profiler] {
      double cost = 0;
      profiler([&](const Clock& clock) {
        std::this_thread::sleep_for(1200ms);
        cost = rate_of(clock) - idle;
      });
      return cost;
    };
  };
  compare("5,000 threads, CPU a second", "ms", cost_of, ours(jvm, {"-e", "wall"}), async_profiler(jvm, {"-e", "wall"}),
          {}, {.ratio = 0.25});
}

void dump() {
  Child jvm(default_jdk.java({"-Xss256k"}, {"Idlers", "5000"}));
  jvm.await_out("ready");
  const auto time_of = [](const Arguments& command) -> Trial {
    return [command] { return seconds_taken([&] { check(run(discarding_output(command))); }); };
  };
  const auto times = interleave(rounds, {time_of(jvmscope({"stacks", jvm.pid_text()})),
                                         time_of({default_jdk.home() / "bin/jstack", jvm.pid_text()})});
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
