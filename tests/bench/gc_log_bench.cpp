// How fast `gc` reads a large log of each family, beside grep, and in how much memory.
#include <fstream>

#include "tests/bench/bench.hpp"
#include "tests/support/jdk.hpp"
#include "tests/support/planted_log.hpp"
#include "tests/support/scratch.hpp"

namespace jvmscope::bench {
namespace {

using namespace tests;

/// The piece of a log that comes in a given turn.
using Pieces = std::function<std::string(int64_t turn)>;

/// A real JVM with a tiny young generation writes a few thousand collections, and the log repeats that run.
Pieces runs_of(const Jdk& jdk, const std::string& log_option, const Arguments& flags) {
  const Scratch scratch;
  const Outcome outcome = run(jdk.java(Arguments{"-Xmx64m", "-Xmn2m", log_option + scratch / "gc.log"} + flags,
                                       {"HeapFaults", "allocate=5000", "linger=100"}));
  if (outcome.status != 0) throw std::runtime_error("the JVM failed: " + outcome.err);
  return [log = read_file(scratch / "gc.log").value()](int64_t) { return log; };
}

/// The tests have no J9, so its log is planted: one long run.
Pieces planted(LogFamily family) {
  return [family](int64_t turn) {
    std::vector<PlantedPause> pauses = steady_pauses(100, turn * 100);
    for (PlantedPause& pause : pauses) pause.duration_us = 500 + pause.number * 7919 % 40'000;
    return write_log(family, pauses);
  };
}

// Its output is read: grep stops at the first match when that goes to /dev/null.
Trial time_of(const Arguments& command) {
  return [command] {
    return seconds_taken([&] {
      const Outcome outcome = run(command);
      if (outcome.status > 1 || !outcome.err.empty()) throw std::runtime_error(command[0] + " failed: " + outcome.err);
    });
  };
}

void measure(const Pieces& pieces) {
  const Scratch scratch;
  const std::string path = scratch / "gc.log";
  int64_t turn = 0;
  int64_t written = 0;
  for (const int64_t megabytes : {80, 800}) {
    for (std::ofstream log(path, std::ios::app); written < megabytes * 1'000'000;) {
      const std::string piece = pieces(turn++);
      log << piece;
      written += std::ssize(piece);
    }
    const Arguments command = jvmscope({"gc", path});
    const auto times = interleave(megabytes == 80 ? 9 : 3, {time_of(command), time_of({"grep", "-c", "Pause", path})});
    report_against(fmt::format("{} MB", megabytes), times[0], "grep -c Pause", times[1], "s", 3);
    report("  peak resident memory", {usage_of(command).resident_megabytes}, "MB", 64);
    if (megabytes > 80) continue;
    report("  with each pause in JSON", interleave(3, {seconds_of(command + Arguments{"--format", "json"})})[0], "s");
  }
}

const Benchmark unified("gc-log/unified", [] { measure(runs_of(default_jdk, "-Xlog:gc*:file=", {"-XX:+UseG1GC"})); });
const Benchmark terse("gc-log/terse-unified",
                      [] { measure(runs_of(default_jdk, "-Xlog:gc:file=", {"-XX:+UseG1GC"})); });
const Benchmark cms("gc-log/jdk8-cms", [] {
  measure(runs_of({8}, "-Xloggc:", {"-XX:+UseConcMarkSweepGC", "-XX:+PrintGCDetails", "-XX:+PrintGCDateStamps"}));
});
const Benchmark g1("gc-log/jdk8-g1", [] {
  measure(runs_of({8}, "-Xloggc:", {"-XX:+UseG1GC", "-XX:+PrintGCDetails", "-XX:+PrintGCDateStamps"}));
});
const Benchmark j9("gc-log/j9", [] { measure(planted(LogFamily::j9)); });
const Benchmark old_j9("gc-log/old-j9", [] { measure(planted(LogFamily::old_j9)); });

}  // namespace
}  // namespace jvmscope::bench
