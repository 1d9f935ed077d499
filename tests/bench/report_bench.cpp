// The size of an hour's recording, and what its page costs to write and to open.
#include <sstream>

#include "tests/bench/bench.hpp"
#include "tests/bench/long_recording.hpp"
#include "tests/support/jdk.hpp"
#include "tests/support/scratch.hpp"

namespace jvmscope::bench {
namespace {

using namespace tests;
using namespace std::chrono_literals;

double megabytes(const std::string& path) {
  return static_cast<double>(std::filesystem::file_size(path)) / 1e6;
}

void measure_page(const std::string& recording, const std::string& page, bool has_targets) {
  const auto target = [&](double value) { return has_targets ? std::optional(value) : std::nullopt; };
  Figures resident;
  const auto write = [&] {
    const Usage usage = usage_of(jvmscope({"report", recording, "-o", page}));
    resident.push_back(usage.resident_megabytes);
    return usage.seconds;
  };
  report("writing its page", interleave(3, {write})[0], "s", target(2));
  report("peak resident memory for that", resident, "MB");
  report("the page", {megabytes(page)}, "MB", 10);

  Figures loads(3);
  Figures zooms(3);
  const std::string script = std::filesystem::path(jvmscope({}).front()).parent_path() / "tests/page/load_time.mjs";
  for (size_t i = 0; i < loads.size(); ++i) {
    const Outcome outcome = run({"node", script, page});
    if (!(std::istringstream(outcome.out) >> loads[i] >> zooms[i])) throw std::runtime_error(outcome.err);
  }
  report("opening it in Chromium", loads, "s", 1);
  report("a zoom", zooms, "s");
}

void an_hour(int requests_a_second, bool ten_more) {
  const Scratch scratch;
  {
    Child jvm(default_jdk.java({"-Xms512m", "-Xmx512m", "-XX:+UseG1GC"},
                               {"Service", "500", std::to_string(requests_a_second)}));
    jvm.await_out("ready\n");
    Child recorder(jvmscope({"record", jvm.pid_text(), "-d", "60s", "-o", scratch / "minute.jvms"}));
    recorder.finish();
  }
  repeat_recording(scratch / "minute.jvms", 1min, 60, scratch / "hour.jvms");
  report("an hour's recording", {megabytes(scratch / "hour.jvms")}, "MB", 20);
  measure_page(scratch / "hour.jvms", scratch / "hour.html", true);

  if (!ten_more) return;
  repeat_recording(scratch / "minute.jvms", 1min, 600, scratch / "long.jvms");
  report("ten hours' recording", {megabytes(scratch / "long.jvms")}, "MB");
  measure_page(scratch / "long.jvms", scratch / "long.html", false);
}

// Each request wakes the thread that has waited longest, so these are also the threads that run in a second.
const Benchmark some("report/500-threads-100-active", [] { an_hour(100, true); });
const Benchmark all("report/500-threads-all-active", [] { an_hour(600, false); });

}  // namespace
}  // namespace jvmscope::bench
