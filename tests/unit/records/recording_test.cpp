#include <fcntl.h>
#include <gmock/gmock.h>

#include "tests/support/property.hpp"
#include "tests/support/scratch.hpp"
#include "userspace/records/recording_format.hpp"
#include "userspace/records/recording_reader.hpp"
#include "userspace/records/recording_writer.hpp"

namespace jvmscope::records {
namespace {

using Times = std::vector<int64_t>;
using testing::HasSubstr;

class Recording : public testing::Test {
 protected:
  struct Replay {
    Times times;
    int64_t lost = 0;
  };

  std::string record(const std::vector<Times>& frames) {
    const std::string path = scratch.write("written.jvms", "");
    const Descriptor file = Descriptor::open(path, O_WRONLY).value();
    RecordingWriter writer = RecordingWriter::start(file).value();
    for (const Times& frame : frames) {
      for (const int64_t time : frame) {
        Record pause;
        pause.set_time_ns(time);
        pause.mutable_pause()->set_operation("ThreadDump");
        EXPECT_TRUE(writer.append(pause));
      }
      EXPECT_TRUE(writer.close_frame());
    }
    return read_file(path).value();
  }

  Replay replay(std::string_view bytes) {
    RecordingReader reader = RecordingReader::open(scratch.write("read.jvms", bytes)).value();
    Replay seen;
    const Sink sink = [&](const Record& record) {
      if (record.has_loss()) seen.lost += record.loss().count();
      if (record.has_pause()) seen.times.push_back(record.time_ns());
    };
    while (reader.read(sink).value()) {
    }
    return seen;
  }

  tests::Scratch scratch;
};

TEST_F(Recording, GivesBackWhatWasWritten) {
  EXPECT_PROPERTY([&](const std::vector<Times>& frames) {
    Times all;
    for (const Times& frame : frames) all.insert(all.end(), frame.begin(), frame.end());
    const Replay seen = replay(record(frames));
    RC_ASSERT(seen.times == all);
    RC_ASSERT(seen.lost == 0);
  });
}

TEST_F(Recording, HoldsFramesLargerThanOneRead) {
  Times times(300'000);
  uint64_t noise = 1;
  for (int64_t& time : times) time = static_cast<int64_t>(noise = noise * 6364136223846793005U + 1);
  EXPECT_EQ(replay(record({times})).times, times);
}

TEST_F(Recording, LosesOnlyTheFrameThatADamagedByteIsIn) {
  const std::string whole = record({{1, 2}, {3, 4}, {5, 6}});
  const size_t start = record({{1, 2}}).size();
  const size_t end = record({{1, 2}, {3, 4}}).size();
  for (size_t position = start; position < end; ++position) {
    std::string damaged = whole;
    damaged[position] = static_cast<char>(~damaged[position]);
    const Replay seen = replay(damaged);
    EXPECT_EQ(seen.times, (Times{1, 2, 5, 6})) << position;
    EXPECT_EQ(seen.lost, end - start) << position;
  }
}

TEST_F(Recording, KeepsTheWholeFramesOfAFileThatWasCutOff) {
  const std::string whole = record({{1, 2}, {3, 4}});
  const size_t first = record({{1, 2}}).size();
  for (size_t size = first; size < whole.size(); ++size) {
    const Replay seen = replay(whole.substr(0, size));
    EXPECT_EQ(seen.times, (Times{1, 2}));
    EXPECT_EQ(seen.lost, size - first);
  }
}

TEST_F(Recording, ThatStopsBetweenTwoFramesLosesTheEndsOfItsProcesses) {
  const std::string path = scratch.write("killed.jvms", "");
  const Descriptor file = Descriptor::open(path, O_WRONLY).value();
  RecordingWriter writer = RecordingWriter::start(file).value();
  const auto lost_after = [&](int32_t pid, bool ends) {
    Record record;
    record.mutable_process()->set_pid(pid);
    record.mutable_description()->set_awaits_end(true);
    if (ends) record.mutable_end();
    EXPECT_TRUE(writer.append(record) && writer.close_frame());
    return replay(read_file(path).value()).lost;
  };
  EXPECT_EQ(lost_after(7, false), 1);
  EXPECT_EQ(lost_after(8, false), 2);
  EXPECT_EQ(lost_after(7, true), 1);
  EXPECT_EQ(lost_after(8, true), 0);
}

TEST_F(Recording, OfANewerFormatIsRefusedByName) {
  std::string bytes = record({});
  bytes[offsetof(RecordingHeader, version)] = 99;
  const auto reader = RecordingReader::open(scratch.write("new.jvms", bytes));
  ASSERT_FALSE(reader);
  EXPECT_THAT(reader.error().message, HasSubstr("format 99"));
}

TEST_F(Recording, IsToldFromOtherFilesByContent) {
  EXPECT_TRUE(is_recording(scratch.write("gc.log", record({}))));
  EXPECT_FALSE(is_recording(scratch.write("x.jvms", "[0.004s][info][gc] Using G1\n")));
  EXPECT_FALSE(is_recording(scratch.write("empty.jvms", "")));
}

}  // namespace
}  // namespace jvmscope::records
