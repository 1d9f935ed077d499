// What watching adds to a young pause, by the JVM's own log.
#include <algorithm>

#include "tests/bench/bench.hpp"
#include "tests/support/safepoint_log.hpp"
#include "tests/support/scratch.hpp"

namespace jvmscope::bench {
namespace {

using namespace tests;

void added_to_young_pause(const Jdk& jdk, const std::string& collector) {
  constexpr int rounds = 7;
  const Scratch scratch;
  const std::string log = scratch / "gc.log";
  // Nearly nothing survives, so the pauses are short and steady, and what is added stands out.
  Child jvm(jdk.java(Arguments{"-XX:+Use" + collector + "GC", "-Xms64m", "-Xmx64m", "-Xmn8m", "-XX:+AlwaysPreTouch"} +
                         safepoint_log_flags(jdk, log),
                     {"SlowPauses"}));
  jvm.await_out("ready\n");

  const Trial alone = [&] {
    const size_t earlier = read_safepoint_log(log).size();
    for (int i = 0; i < 200; ++i) jvm.ask("young");
    Figures microseconds;
    for (const LoggedSafepoint& safepoint : read_safepoint_log(log)) microseconds.push_back(safepoint.total_ns / 1e3);
    return median({microseconds.begin() + static_cast<ptrdiff_t>(earlier), microseconds.end()});
  };
  const Trial watched = [&] {
    Child gc(jvmscope({"gc", jvm.pid_text()}));
    gc.await_out("JVM");
    const double microseconds = alone();
    gc.interrupt();
    return microseconds;
  };
  alone();
  const auto times = interleave(rounds, {alone, watched});
  Figures added(rounds);
  std::ranges::transform(times[1], times[0], added.begin(), std::minus());
  report(fmt::format("JDK {}, {}: added to a pause of {:.0f} us", jdk.release, collector, median(times[0])), added,
         "us", std::max(50.0, median(times[0]) / 100));
}

const Benchmark young("gc/young-pause", [] {
  for (const Jdk& jdk : {default_jdk, Jdk{25}}) {
    if (!jdk.installed()) continue;
    for (const char* collector : {"Serial", "Parallel", "G1"}) added_to_young_pause(jdk, collector);
  }
});

}  // namespace
}  // namespace jvmscope::bench
