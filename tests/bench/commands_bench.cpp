// Every command in every format, live and on replay, on an input of the usual size and on one ten times as large.
#include <fmt/format.h>

#include "tests/bench/bench.hpp"
#include "tests/bench/long_recording.hpp"
#include "tests/support/jdk.hpp"
#include "tests/support/scratch.hpp"

namespace jvmscope::bench {
namespace {

using namespace std::chrono_literals;
using namespace tests;

const Arguments table_formats{"text", "json", "csv"};

struct View {
  Arguments words;
  Arguments formats = table_formats;
};

const std::vector<View> views{
    {{"top"}},
    {{"gc"}},
    {{"gc", "--cpus", "2"}, {"printgcstats"}},
    {{"cards"}},
    {{"numa"}},
    {{"profile"}, table_formats + Arguments{"collapsed", "pprof", "html"}},
    {{"alloc"}},
    {{"report"}, {"html", "pftrace"}},
};

Arguments service(int threads) {
  return default_jdk.java({"-XX:+UseParallelGC", "-Xmn64m", "-Xss256k"}, {"Service", std::to_string(threads), "200"});
}

/// Runs the command on each source in turn, and prints what it took. Nothing may grow faster than its input.
void compare(const Arguments& words, const std::function<Arguments(const std::string&)>& operands,
             const Arguments& sources) {
  std::vector<Usage> usages;
  std::string line = fmt::format("  {:36}", fmt::to_string(fmt::join(words, " ")));
  for (const std::string& source : sources) {
    const Usage& usage = usages.emplace_back(usage_of(jvmscope(words + operands(source))));
    line += fmt::format(" | {:6.2f} s {:6.2f} s CPU {:4.0f} MB", usage.seconds, usage.cpu_seconds,
                        usage.resident_megabytes);
  }
  constexpr double allowance_for_noise = 1.5;
  const double growth = usages.back().seconds / usages[usages.size() - 2].seconds;
  fmt::print("{} | {:.1f} times{}\n", line, growth, growth > 10 * allowance_for_noise ? ": MISSED" : "");
}

void compare_formats(const View& view, const std::function<Arguments(const std::string&)>& operands,
                     const Arguments& sources) {
  for (const std::string& format : view.formats) {
    const auto to_stdout = [&](const std::string& source) { return Arguments{"-o", "-"} + operands(source); };
    compare(view.words + Arguments{"--format", format}, to_stdout, sources);
  }
}

void live() {
  const Scratch scratch;
  Child usual(service(500));
  Child large(service(5000));
  usual.await_out("ready\n");
  large.await_out("ready\n");
  const Arguments pids{usual.pid_text(), large.pid_text()};
  std::puts("  JVMs of 500 and 5,000 threads, watched for half a second");

  const auto watched = [](const std::string& pid) { return Arguments{pid, "-d", "500ms"}; };
  const auto once = [](const std::string& pid) { return Arguments{pid}; };
  for (const View& view : views) compare_formats(view, watched, pids);
  compare_formats({{"prstat", "-mL"}}, [](const std::string& pid) { return Arguments{"-p", pid, "1", "1"}; }, pids);
  compare_formats({{"stacks"}, {"text", "json"}}, once, pids);
  compare_formats({{"alloc", "--heap"}}, once, pids);
  compare_formats({{"doctor"}}, once, pids);
  compare({"record"}, [&](const std::string& pid) { return watched(pid) + Arguments{"-o", scratch / "x.jvms"}; }, pids);
}

void replay() {
  const Scratch scratch;
  const Arguments files{scratch / "small.jvms", scratch / "usual.jvms", scratch / "large.jvms"};
  {
    Child jvm(service(500));
    jvm.await_out("ready\n");
    succeeded(run(jvmscope({"record", jvm.pid_text(), "--exact", "-d", "10s", "-o", files[0]})));
  }
  repeat_recording(files[0], 10s, 60, files[1]);
  repeat_recording(files[0], 10s, 600, files[2]);
  std::puts("  Recordings of 500 threads for 10 seconds, 10 minutes and 100 minutes");

  const auto once = [](const std::string& file) { return Arguments{file}; };
  for (const View& view : views) compare_formats(view, once, files);
  compare_formats({{"prstat", "-mL"}}, once, files);
  compare_formats({{"diff"}}, [](const std::string& file) { return Arguments{file, file}; }, files);
  compare({"record"}, [&](const std::string& file) { return Arguments{file, "-o", scratch / "copy.jvms"}; }, files);
}

const Benchmark live_commands("commands/live", live);
const Benchmark replayed_commands("commands/replay", replay);

}  // namespace
}  // namespace jvmscope::bench
