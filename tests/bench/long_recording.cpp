#include "tests/bench/long_recording.hpp"

#include <fcntl.h>

#include <map>

#include "userspace/base/ids.hpp"
#include "userspace/records/recording_reader.hpp"
#include "userspace/records/recording_writer.hpp"

namespace jvmscope::bench {
namespace {

using records::Record;

void check(const Result<>& result) {
  if (!result) throw std::runtime_error(result.error().message);
}

/// Adds `times` the counters at the end of the short recording.
void advance(records::Thread& thread, const records::Thread& once, int64_t times) {
  for (int state = 0; state < thread.states_ns_size(); ++state)
    thread.set_states_ns(state, thread.states_ns(state) + times * once.states_ns(state));
  if (thread.has_allocated_bytes())
    thread.set_allocated_bytes(thread.allocated_bytes() + times * once.allocated_bytes());
  thread.set_voluntary_switches(thread.voluntary_switches() + times * once.voluntary_switches());
  thread.set_involuntary_switches(thread.involuntary_switches() + times * once.involuntary_switches());
}

}  // namespace

void repeat_recording(const std::string& from, std::chrono::seconds length, int64_t times, const std::string& to) {
  std::vector<Record> once;
  std::map<int64_t, records::Thread> totals;
  auto reader = records::RecordingReader::open(from).value();
  const records::Sink keep = [&](const Record& record) {
    once.push_back(record);
    for (const records::Thread& thread : record.threads().threads()) totals[thread.serial()] = thread;
  };
  while (reader.read(keep).value()) {
  }

  const Descriptor file(open(to.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600));
  auto writer = records::RecordingWriter::start(file).value();
  for (int64_t round = 0; round < times; ++round) {
    for (Record record : once) {
      if ((round > 0 && record.threads().baseline()) || (round < times - 1 && record.has_end())) continue;
      record.set_time_ns(record.time_ns() + round * Duration(length).count());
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

}  // namespace jvmscope::bench
