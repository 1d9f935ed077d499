// What `serve` costs with 20 JVMs.
#include <bpf/bpf.h>

#include <list>
#include <thread>

#include "tests/bench/bench.hpp"
#include "tests/support/jdk.hpp"
#include "tests/support/pid_namespace.hpp"

namespace jvmscope::bench {
namespace {

using namespace std::chrono_literals;
using namespace tests;

void twenty_jvms() {
  const PidNamespace host;
  std::list<Child> jvms;
  for (int i = 0; i < 20; ++i) {
    jvms.emplace_back(host.inside(default_jdk.java({"-Xmx48m", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1"},
                                                   {"Service", "50", "10"})))
        .await_out("ready\n");
  }
  Child server(host.inside(jvmscope({"serve", "--listen", "127.0.0.1:0"})));
  server.await_err("serving ");
  const std::string url = server.read_err_line();
  const Pid pid = PidNamespace::outer_pid(server);
  const auto scrape_ms = [&] {
    return 1000 * std::stod(run({"curl", "--silent", "--fail", "--noproxy", "*", "-o", "/dev/null", "-w",
                                 "%{time_total}", url})
                                .out);
  };

  const Descriptor statistics(bpf_enable_stats(BPF_STATS_RUN_TIME));
  std::this_thread::sleep_for(3s);
  const auto percent_of_a_cpu = [&] {
    constexpr auto scrape_period = 15s;
    const double before = cpu_seconds(pid) + bpf_seconds(pid);
    scrape_ms();
    std::this_thread::sleep_for(scrape_period);
    return (cpu_seconds(pid) + bpf_seconds(pid) - before) * 100 / scrape_period.count();
  };
  report("serve, its CPU and its BPF programs'", interleave(3, {percent_of_a_cpu})[0], "%", 1);
  report("a scrape", interleave(15, {scrape_ms})[0], "ms", 20);
  report("peak resident memory", {peak_resident_megabytes(pid)}, "MB", 100);
}

const Benchmark serve("serve/20-jvms", twenty_jvms);

}  // namespace
}  // namespace jvmscope::bench
