// How well `cards` predicts, what it and the counters add to a pause, and `membench` against its own reads and
// sysbench.
#include <algorithm>

#include "tests/bench/bench.hpp"
#include "tests/support/card_workload.hpp"

namespace jvmscope::bench {
namespace {

using namespace tests;

void predict(const Jdk& jdk) {
  const auto dry_runs = [&](int old_megabytes, const char* key) {
    CardWorkload jvm(jdk, "Parallel", old_megabytes);
    return interleave(3, {[&] { return jvm.summarise("dry 25")[key].get<double>() / 1e6; }}).front();
  };
  const double predicted = median(dry_runs(2048, "pause_at_4x_ns"));
  const double real = median(dry_runs(8192, "gc_ns"));
  report(fmt::format("JDK {}: error of {:.2f} ms from 2 GiB, for {:.2f} ms at 8 GiB", jdk.release, predicted, real),
         {100 * std::abs(predicted - real) / real}, "%", 25);
}

const Benchmark prediction("cards/prediction", [] {
  for (const Jdk& jdk : {Jdk{8}, default_jdk, Jdk{25}}) {
    if (jdk.installed()) predict(jdk);
  }
});

// `gc` times the pauses in every trial, so what it adds itself is left out.
const Benchmark cost("cards/cost", [] {
  for (const char* collector : {"Serial", "Parallel"}) {
    CardWorkload jvm(default_jdk, collector, 32);
    jvm.ask("pace 0");
    const auto pause_under = [&](const std::string& view, const Arguments& options) -> Trial {
      return [&, view, options] {
        Watch watch(view, jvm, options);
        jvm.ask("dry 100");
        Figures microseconds;
        for (const Json& pause : objects_of(view == "gc" ? "pause" : "card_pause", watch.stop())) {
          if (pause["gc_ns"].is_number()) microseconds.push_back(pause["gc_ns"].get<double>() / 1e3);
        }
        return median(microseconds);
      };
    };
    const auto times = interleave(5, {pause_under("gc", {}), pause_under("cards", {}),
                                      pause_under("gc", {"--counters", "cpu-clock,page-faults"})});
    for (const size_t trial : {1, 2}) {
      Figures added(times[0].size());
      std::ranges::transform(times[trial], times[0], added.begin(), std::minus());
      report(fmt::format("{}: {} beyond gc, on a pause of {:.0f} us", collector,
                         trial == 1 ? "cards" : "two software counters", median(times[0])),
             added, "us", 50);
    }
  }
});

const Benchmark bandwidth("membench/bandwidth", [] {
  for (const std::string size : {"32k", "1m", "16m", "256m"}) {
    Json latest;
    const auto microseconds_per_gigabyte = [](double bytes_per_s) { return 1e6 * (1 << 30) / bytes_per_s; };
    const Trial read = [&] {
      latest = objects_of("working_set",
                          run(jvmscope({"membench", "--tests", "sizes", "--size", size, "--format", "json"})).out)
                   .at(0);
      return microseconds_per_gigabyte(latest["read_bytes_per_s"]["sequential"]);
    };
    const Trial sweep = [&] { return microseconds_per_gigabyte(latest["sweep_bytes_per_s"]["vector"]); };
    const Trial sysbench = [&] {
      const std::string out = run({"sysbench", "memory", "--memory-oper=read", "--memory-block-size=" + size,
                                   "--memory-total-size=8g", "run"})
                                  .out;
      return microseconds_per_gigabyte(std::stod(out.substr(out.find("transferred (") + 13)) * (1 << 20));
    };
    const auto times = interleave(3, {read, sweep, sysbench});
    report_against(size + ": vector sweep", times[1], "the best plain read", times[0], "us/GiB", 1 / 0.9);
    report_against(size + ": the best plain read", times[0], "sysbench", times[2], "us/GiB", 1);
  }
});

}  // namespace
}  // namespace jvmscope::bench
