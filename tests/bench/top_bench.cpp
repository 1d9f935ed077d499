// What `top` costs, beside top -H and pidstat, and what the scheduler programs add to a context switch.
#include <bpf/bpf.h>

#include <algorithm>
#include <csignal>
#include <sstream>
#include <thread>

#include "tests/bench/bench.hpp"
#include "tests/support/jdk.hpp"

namespace jvmscope::bench {
namespace {

using namespace std::chrono_literals;
using namespace tests;

constexpr int rounds = 3;

/// Milliseconds of CPU a second, once the command has settled.
Trial steady_cost(const Arguments& command) {
  return [command] {
    constexpr auto span = 4s;
    const Descriptor statistics(bpf_enable_stats(BPF_STATS_RUN_TIME));
    const Child watcher(discarding_output(command));
    const auto used = [&] { return cpu_seconds(watcher.pid()) + bpf_seconds(watcher.pid()); };
    std::this_thread::sleep_for(1700ms);
    const double before = used();
    std::this_thread::sleep_for(span);
    return (used() - before) * 1000 / span.count();
  };
}

void idle_threads(int count) {
  Child jvm(default_jdk.java({"-Xss256k"}, {"Idlers", std::to_string(count)}));
  jvm.await_out("ready");
  const std::string pid = jvm.pid_text();

  const auto costs = interleave(
      rounds, {steady_cost(jvmscope({"top", pid})), steady_cost(jvmscope({"top", pid, "--format", "json"})),
               steady_cost({"top", "-H", "-b", "-d", "1", "-p", pid}), steady_cost({"pidstat", "-t", "-p", pid, "1"})});
  report_against("top, CPU a second", costs[0], "top -H", costs[2], "ms", 0.1);
  report_against("top, CPU a second", costs[0], "pidstat -t", costs[3], "ms");
  report_against("top with every thread in JSON", costs[1], "top -H", costs[2], "ms", 0.1);

  Figures start;
  Figures summary;
  Figures exit;
  Figures resident;
  for (int round = 0; round < rounds; ++round) {
    std::optional<Child> top;
    start.push_back(seconds_taken([&] {
      top.emplace(jvmscope({"top", pid}));
      top->await_out("JVM " + pid);
    }));
    for (int interval = 0; interval < 2; ++interval) top->await_out("KIND");
    resident.push_back(peak_resident_megabytes(top->pid()));
    summary.push_back(seconds_taken([&] {
      top->signal(SIGINT);
      top->await_out("by pool");
    }));
    exit.push_back(summary.back() + seconds_taken([&] { top->finish(); }));
  }
  report("start to capturing", start, "s", 0.5);
  report("Ctrl-C to the summary", summary, "s", 0.5);
  report("Ctrl-C to the exit", exit, "s");
  report("peak resident memory", resident, "MB", 64);
}

void context_switch(const Jdk& jdk, const std::string& blocking) {
  constexpr int switch_rounds = 5;
  // On one CPU each hand-off is a wake-up and a switch, and nothing else.
  Child jvm(Arguments{"taskset", "-c", "0"} + jdk.java({"-XX:+UseG1GC"}, {"PingPong", blocking}));
  jvm.await_out("ready\n");
  const Trial alone = [&] { return std::stod(jvm.ask("200000")); };
  const Trial watched = [&] {
    Child top(jvmscope({"top", jvm.pid_text()}));
    top.await_out("JVM");
    const double ns = alone();
    top.interrupt();
    return ns;
  };
  alone();
  const auto times = interleave(switch_rounds, {alone, watched});
  Figures added(switch_rounds);
  std::ranges::transform(times[1], times[0], added.begin(), std::minus());
  report(fmt::format("JDK {}, {}: added to a switch of {:.0f} ns", jdk.release, blocking, median(times[0])), added,
         "ns", 400);
}

const Benchmark usual("top/5000-threads", [] { idle_threads(5'000); });
const Benchmark large("top/20000-threads", [] { idle_threads(20'000); });
const Benchmark switches("top/context-switch", [] {
  for (const Jdk& jdk : {default_jdk, Jdk{25}}) {
    if (!jdk.installed()) continue;
    for (const char* blocking : {"park", "condition", "monitor"}) context_switch(jdk, blocking);
  }
});

}  // namespace
}  // namespace jvmscope::bench
