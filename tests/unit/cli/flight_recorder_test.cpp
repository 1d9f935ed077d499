#include "userspace/cli/flight_recorder.hpp"

#include <gmock/gmock.h>

#include "tests/support/scratch.hpp"
#include "userspace/analysis/profile.hpp"
#include "userspace/analysis/thread_activity.hpp"
#include "userspace/records/recording_reader.hpp"

namespace jvmscope::cli {
namespace {

using namespace std::chrono_literals;
using records::Record;
namespace fs = std::filesystem;

constexpr int64_t second_ns = 1'000'000'000;

Record record_at(int64_t second, int32_t pid = 7) {
  Record record;
  record.mutable_process()->set_pid(pid);
  record.set_time_ns((1'800'000'000 + second) * second_ns);
  return record;
}

/// A second of a JVM with one busy thread. As in a capture, its description and its stacks repeat to different beats.
std::vector<Record> one_second(int64_t second, Duration pause) {
  std::vector<Record> records;
  const auto add = [&]() -> Record& { return records.emplace_back(record_at(second)); };
  if (second % 60 == 0) {
    records::Process& process = *add().mutable_description();
    process.set_awaits_end(true);
    process.mutable_jvm()->set_main("Shop");
  }
  const int64_t generation = (second + 43) / 60;
  if (second == 0 || (second + 43) % 60 == 0) {
    records::StackDictionary& dictionary = *add().mutable_dictionary();
    dictionary.set_generation(generation);
    dictionary.add_frames()->set_name("Shop.run");
    dictionary.add_stacks()->add_frames(0);
    dictionary.add_threads()->set_name("worker");
  }
  records::Samples& samples = *add().mutable_samples();
  samples.set_generation(generation);
  samples.add_samples()->set_count(1);
  add().mutable_pause()->set_total_ns(pause.count());
  records::ThreadSample& threads = *add().mutable_threads();
  threads.set_complete(second % 60 == 0);
  threads.set_baseline(second == 0);
  records::Thread& thread = *threads.add_threads();
  thread.add_states_ns(second * second_ns);
  if (threads.complete()) thread.mutable_identity()->set_name("worker");
  return records;
}

struct Saved {
  explicit Saved(const fs::path& path) {
    auto reader = records::RecordingReader::open(path).value();
    analysis::ProfileBuilder builder({});
    analysis::ThreadActivity activity;
    const records::Sink take = [&](const Record& record) {
      if (pids.empty()) starts_with_description = record.has_description();
      pids.insert(record.process().pid());
      EXPECT_FALSE(record.has_loss()) << record.loss().what();
      builder.add(record);
      if (record.has_pause()) pauses.push_back((record.time_ns() - record_at(0).time_ns()) / second_ns);
      if (const auto interval = activity.add(record)) cpu_ns += interval->total.states.cpu();
    };
    while (reader.read(take).value()) {
    }
    profile = builder.finish();
  }

  std::set<int32_t> pids;
  bool starts_with_description = false;
  std::vector<int64_t> pauses;
  int64_t cpu_ns = 0;
  analysis::Profile profile;
};

class FlightRecording : public testing::Test {
 protected:
  void fly(int64_t from, int64_t to, const std::set<int64_t>& slow = {}) {
    for (int64_t second = from; second < to; ++second) {
      for (const Record& record : one_second(second, slow.contains(second) ? 200ms : 199ms))
        ASSERT_TRUE(recorder.add(record));
    }
  }

  std::vector<fs::path> saves() const {
    std::vector<fs::path> paths(fs::directory_iterator(scratch.path()), {});
    std::erase(paths, scratch / "x.jvms");
    std::ranges::sort(paths);
    return paths;
  }

  tests::Scratch scratch;
  FlightRecorder recorder{{scratch / "x.jvms", 10min, 200ms, 60, 1s}};
};

TEST_F(FlightRecording, ASaveIsWholeWhereverItBeginsInAMinute) {
  std::set<int64_t> slow;
  for (int64_t i = 0; i < 60; ++i) slow.insert(1000 + 121 * i);
  fly(0, 8400, slow);
  ASSERT_TRUE(recorder.finish());
  ASSERT_EQ(saves().size(), 60);
  for (auto pause = slow.begin(); const fs::path& path : saves()) {
    const Saved saved(path);
    EXPECT_TRUE(saved.starts_with_description);
    EXPECT_EQ(saved.pauses.front(), *pause - 540);
    EXPECT_EQ(saved.pauses.back(), *pause++ + 60);
    EXPECT_EQ(saved.cpu_ns, 601 * second_ns);
    EXPECT_EQ(saved.profile.unresolved, 0);
    EXPECT_EQ(saved.profile.rows.at(0).count, 601);
  }
}

TEST_F(FlightRecording, SpaceIsBoundedInMemoryAndOnDisk) {
  recorder = FlightRecorder({scratch / "x.jvms", 2min, 200ms, 2, 1s});
  const auto open_files = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
  const auto before = open_files();
  fly(0, 20'000, {100, 105, 5000, 9000});
  EXPECT_LE(open_files(), before + 20);
  ASSERT_TRUE(recorder.finish());
  ASSERT_EQ(saves().size(), 2);
  EXPECT_EQ(Saved(saves().front()).pauses.back(), 5030);
  EXPECT_EQ(Saved(scratch / "x.jvms").pauses.size(), 121);
}

TEST_F(FlightRecording, AJvmThatExitedBeforeTheStretchIsLeftOut) {
  fly(0, 100);
  Record other = record_at(100, 8);
  other.mutable_description();
  ASSERT_TRUE(recorder.add(other));
  other.mutable_end()->set_exited(true);
  ASSERT_TRUE(recorder.add(other));
  fly(100, 710);
  ASSERT_TRUE(recorder.finish());
  EXPECT_THAT(Saved(scratch / "x.jvms").pids, testing::ElementsAre(7));
}

TEST_F(FlightRecording, ASaveThatFailsDoesNotEndTheRecordingButIsAnError) {
  recorder = FlightRecorder({scratch / "missing/x.jvms", 1min, 200ms, 2, 1s});
  fly(0, 200, {10});
  EXPECT_THAT(recorder.finish().error().message, testing::HasSubstr("2 of the recordings could not be written"));
}

}  // namespace
}  // namespace jvmscope::cli
