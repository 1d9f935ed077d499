// `jvmscope gc` on planted logs: its options, its output and its exit status.
#include <gmock/gmock.h>

#include <fstream>

#include "tests/support/child.hpp"
#include "tests/support/json_lines.hpp"
#include "tests/support/planted_log.hpp"
#include "tests/support/scratch.hpp"

namespace jvmscope::tests {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class GcOfALog : public testing::Test {
 protected:
  Outcome gc(const Arguments& options) { return run(jvmscope(Arguments{"gc", log} + options)); }
  Json last_line(const Arguments& options) {
    const std::string out = gc(Arguments{"--format", "json"} + options).out;
    return Json::parse(out.substr(out.rfind('\n', out.size() - 2) + 1));
  }

  Scratch scratch;
  // One a second from 00:00:01, taking 1 ms to 100 ms.
  std::string log = scratch.write("gc.log", write_log(LogFamily::legacy, steady_pauses(100)));
};

TEST_F(GcOfALog, EndsItsJsonWithTheSummary) {
  const Json summary = last_line({"--rate", "10", "--max-pause", "1s"});
  EXPECT_EQ(summary["type"], "gc_summary");
  EXPECT_EQ(summary["pauses"], 100);
  EXPECT_EQ(summary["total_pause_ns"], 5'050'000'000);
  EXPECT_EQ(summary["p50_pause_ns"], 50'000'000);
  EXPECT_EQ(summary["p99_pause_ns"], 99'000'000);
  EXPECT_EQ(summary["elapsed_ns"], 99'100'000'000);
  EXPECT_TRUE(summary["stopped_ns"].is_null());
  EXPECT_TRUE(summary["live_bytes"].is_null());
  EXPECT_EQ(objects_of("pause", gc({"--format", "json"}).out).size(), 100);
}

TEST_F(GcOfALog, DrawsChartsInTextAndListsPausesOnlyOnRequest) {
  const std::string text = gc({}).out;
  EXPECT_THAT(text, ContainsRegex("100.0 ms  │ +(▁|▂|▃|▄|▅|▆|▇)+(█)+\n"));
  EXPECT_THAT(text, ContainsRegex("Young \\(Allocation Failure\\) +100 +5.05 s +50.5 ms +50.0 ms +99.0 ms +100.0 ms"));
  EXPECT_THAT(text, HasSubstr("No findings"));
  EXPECT_THAT(text, Not(HasSubstr("00:00:07.007")));
  EXPECT_THAT(gc({"--pauses"}).out, HasSubstr("00:00:07.007"));
}

TEST_F(GcOfALog, CountsOnlyTheStretchThatWasAskedFor) {
  const Json summary = last_line({"--from", "00:00:10.5", "--to", "00:00:20.5"});
  EXPECT_EQ(summary["pauses"], 10);
  EXPECT_EQ(summary["elapsed_ns"], 9'020'000'000);
  EXPECT_THAT(gc({"--from", "1h"}).err, HasSubstr("no record lies between"));
}

TEST_F(GcOfALog, GivesTheSameFromAPipeAndFromItsOwnRecording) {
  const std::string direct = gc({"--format", "json", "--save", scratch / "gc.jvms"}).out;
  EXPECT_EQ(run(jvmscope({"gc", scratch / "gc.jvms", "--format", "json"})).out, direct);
  EXPECT_EQ(run(Arguments{"sh", "-c", "gzip < $0 | \"$@\"", log} + jvmscope({"gc", "-", "--format", "json"})).out,
            direct);
}

TEST_F(GcOfALog, FollowsItUntilCtrlC) {
  Child follower(jvmscope({"gc", "--follow", log}));
  follower.await_out("00:01:40.100");
  std::ofstream(log, std::ios::app) << write_log(LogFamily::legacy, steady_pauses(1, 100));
  follower.await_out("00:01:41.101");
  const Outcome outcome = follower.interrupt();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, ContainsRegex("GC pauses +101\n"));
}

TEST_F(GcOfALog, ExitsWith3AndNamesTheOffendersOnlyWhenAGateIsExceeded) {
  EXPECT_EQ(gc({"--max-pause", "100ms", "--max-p99", "99ms", "--max-overhead", "5.2%"}).status, 0);
  EXPECT_EQ(gc({"--max-p99", "98ms"}).status, 3);
  EXPECT_EQ(gc({"--max-overhead", "5%"}).status, 3);
  const Outcome outcome = gc({"--max-pause", "98ms", "--format", "json"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("Young (Allocation Failure) at 2024-03-01 00:01:40.100, line 100"));
  EXPECT_EQ(objects_of("offender", outcome.out).size(), 2);
  EXPECT_EQ(objects_of("gate", outcome.out).at(0)["judged"], "gc_time");
}

TEST_F(GcOfALog, FailsAGateThatItCannotJudge) {
  log = scratch.write("z.log", "[1s][info][gc] GC(0) Garbage Collection (Warmup) 60M(62%)->22M(23%)\n");
  EXPECT_EQ(gc({"--max-pause", "1ms"}).status, 1);
  EXPECT_TRUE(last_line({})["pauses"].is_null());
}

TEST_F(GcOfALog, RefusesValuesThatCouldBeMeantEitherWay) {
  for (const Arguments& options : {Arguments{"--max-pause", "200"},
                                   {"--max-overhead", "0.1"},
                                   {"--young", "512"},
                                   {"--rate", "0"},
                                   {"--target-rate", "5"},
                                   {"--format", "printgcstats"},
                                   {"--cpus", "2"}}) {
    const Outcome outcome = gc(options);
    EXPECT_EQ(outcome.status, 2) << options[0];
    EXPECT_THAT(outcome.err, HasSubstr(options[0]));
  }
}

TEST_F(GcOfALog, PrintsTheTableOfPrintGcStats) {
  log = scratch.write(
      "cms.log",
      "1.000: [GC 1.000: [ParNew: 8192K->1024K(9216K), 0.0900000 secs] 8192K->2048K(20480K), 0.1000000 secs]\n"
      "2.000: [GC [1 CMS-initial-mark: 1024K(11264K)] 4096K(20480K), 0.0500000 secs]\n"
      "3.000: [CMS-concurrent-mark: 0.500/0.900 secs]\n"
      "11.000: [GC 11.000: [ParNew: 9216K->1024K(9216K), 0.2900000 secs] 10240K->5120K(20480K), 0.3000000 secs]\n");
  EXPECT_EQ(gc({"--format", "printgcstats", "--cpus", "4"}).out, R"(
what           count          total          mean           max     stddev
gen0(s)            2          0.380       0.19000         0.290     0.1414
gen0t(s)           2          0.400       0.20000         0.300     0.1414
cmsIM(s)           1          0.050       0.05000         0.050     0.0000
GC(s)              3          0.450       0.15000         0.300     0.1323
cmsCM(s)           1          0.500       0.50000         0.500     0.0000
alloc(MB)          2         16.000       8.00000         8.000     0.0000
promo(MB)          2          4.000       2.00000         3.000     1.4142
used0(MB)          2         17.000       8.50000         9.000     0.7071
used(MB)           2         18.000       9.00000        10.000     1.4142
commit0(MB)        2         18.000       9.00000         9.000     0.0000
commit1(MB)        2         22.000      11.00000        11.000     0.0000
commit(MB)         2         40.000      20.00000        20.000     0.0000

alloc/elapsed_time    =     16.000 MB /     10.000 s  =   1.600 MB/s
alloc/tot_cpu_time    =     16.000 MB /     40.000 s  =   0.400 MB/s
alloc/mut_cpu_time    =     16.000 MB /     37.700 s  =   0.424 MB/s
promo/elapsed_time    =      4.000 MB /     10.000 s  =   0.400 MB/s
promo/gc0_time        =      4.000 MB /      0.400 s  =  10.000 MB/s
gc_seq_load           =      1.800 s  /     40.000 s  =   4.500%
gc_conc_load          =      0.500 s  /     40.000 s  =   1.250%
gc_tot_load           =      2.300 s  /     40.000 s  =   5.750%
)");
  EXPECT_EQ(gc({"--format", "printgcstats", "--plot", "gen0t"}).out,
            "1.0000000 0.1000000 1.1000000 0.1000000\n11.0000000 0.3000000 11.3000000 0.3000000\n");
  EXPECT_EQ(gc({"--format", "printgcstats", "--plot", "promo(MB)"}).out, "1.0000000 1.0000000\n11.0000000 3.0000000\n");
  const std::string detailed = gc({"--format", "printgcstats", "--ncpu", "4", "--verbose", "--interval", "5s"}).out;
  EXPECT_THAT(detailed, HasSubstr("cmsCM(s):3:0.5000000\n"));
  EXPECT_THAT(detailed, HasSubstr("interval=1, time=11.000 secs, line=4\n"));
}

}  // namespace
}  // namespace jvmscope::tests
