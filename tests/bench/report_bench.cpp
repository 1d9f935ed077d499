// The size of an hour's recording, and what its page costs to write and to open.
#include <fcntl.h>

#include <sstream>

#include "tests/bench/bench.hpp"
#include "tests/support/jdk.hpp"
#include "tests/support/scratch.hpp"
#include "userspace/records/recording_reader.hpp"
#include "userspace/records/recording_writer.hpp"

namespace jvmscope::bench {
namespace {

using namespace tests;
using records::Record;

constexpr int64_t minute_ns = 60'000'000'000;

void check(const Result<>& result) {
  if (!result) throw std::runtime_error(result.error().message);
}

/// Adds `times` the counters at the end of a minute.
void advance(records::Thread& thread, const records::Thread& minute, int64_t times) {
  for (int state = 0; state < thread.states_ns_size(); ++state)
    thread.set_states_ns(state, thread.states_ns(state) + times * minute.states_ns(state));
  if (thread.has_allocated_bytes())
    thread.set_allocated_bytes(thread.allocated_bytes() + times * minute.allocated_bytes());
  thread.set_voluntary_switches(thread.voluntary_switches() + times * minute.voluntary_switches());
  thread.set_involuntary_switches(thread.involuntary_switches() + times * minute.involuntary_switches());
}

/// Repeats a recording of a minute, with a frame for each second, as `record` writes it.
void repeat(const std::string& from, const std::string& to, int64_t minutes) {
  std::vector<Record> minute;
  std::map<int64_t, records::Thread> totals;
  auto reader = records::RecordingReader::open(from).value();
  const records::Sink keep = [&](const Record& record) {
    if (!record.has_end()) minute.push_back(record);
    for (const records::Thread& thread : record.threads().threads()) totals[thread.serial()] = thread;
  };
  while (reader.read(keep).value()) {
  }

  const Descriptor file(open(to.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600));
  auto writer = records::RecordingWriter::start(file).value();
  for (int64_t round = 0; round < minutes; ++round) {
    for (Record record : minute) {
      if (round > 0 && record.threads().baseline()) continue;
      record.set_time_ns(record.time_ns() + round * minute_ns);
      if (record.has_dictionary())
        record.mutable_dictionary()->set_generation(record.dictionary().generation() + 2 * round);
      if (record.has_samples()) record.mutable_samples()->set_generation(record.samples().generation() + 2 * round);
      if (record.has_threads()) {
        for (records::Thread& thread : *record.mutable_threads()->mutable_threads())
          advance(thread, totals[thread.serial()], round);
      }
      check(writer.append(record));
      if (record.has_threads()) check(writer.close_frame());
    }
  }
  check(writer.close_frame());
}

double megabytes(const std::string& path) {
  return static_cast<double>(std::filesystem::file_size(path)) / 1e6;
}

void measure_page(const std::string& recording, const std::string& page, bool has_targets) {
  const auto target = [&](double value) { return has_targets ? std::optional(value) : std::nullopt; };
  Figures resident;
  const auto write = [&] {
    return seconds_taken([&] {
      const Outcome outcome = run(Arguments{"time", "-f", "%M"} + jvmscope({"report", recording, "-o", page}));
      resident.push_back(std::stod(outcome.err.substr(outcome.err.rfind('\n', outcome.err.size() - 2))) / 1e3);
    });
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
  repeat(scratch / "minute.jvms", scratch / "hour.jvms", 60);
  report("an hour's recording", {megabytes(scratch / "hour.jvms")}, "MB", 20);
  measure_page(scratch / "hour.jvms", scratch / "hour.html", true);

  if (!ten_more) return;
  repeat(scratch / "minute.jvms", scratch / "long.jvms", 600);
  report("ten hours' recording", {megabytes(scratch / "long.jvms")}, "MB");
  measure_page(scratch / "long.jvms", scratch / "long.html", false);
}

// Each request wakes the thread that has waited longest, so these are also the threads that run in a second.
const Benchmark some("report/500-threads-100-active", [] { an_hour(100, true); });
const Benchmark all("report/500-threads-all-active", [] { an_hour(600, false); });

}  // namespace
}  // namespace jvmscope::bench
