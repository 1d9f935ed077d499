// Files that go past a limit of docs/limits.md are refused, with the reason, under a cap on memory and time.
#include <gmock/gmock.h>
#include <zstd.h>

#include "tests/support/every_view.hpp"
#include "tests/support/scratch.hpp"
#include "userspace/records/recording_format.hpp"

namespace jvmscope::tests {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

constexpr size_t megabyte = size_t{1} << 20;

std::string repeated(std::string_view piece, size_t count) {
  std::string whole;
  whole.reserve(piece.size() * count);
  for (size_t i = 0; i < count; ++i) whole += piece;
  return whole;
}

std::string packed(std::string_view bytes) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), 1));
  return frame;
}

std::string with_length(const std::string& bytes) {
  std::string length;
  size_t left = bytes.size();
  for (; left >= 0x80; left >>= 7) length += static_cast<char>(left | 0x80);
  return length + static_cast<char>(left) + bytes;
}

std::string recording(const std::string& frames) {
  const records::RecordingHeader header;
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + frames;
}

class Limits : public testing::Test {
 protected:
  void expect_refusal(const std::string& view, const std::string& content, const std::string& reason) {
    const Outcome outcome = run(capped(jvmscope({view, scratch.write("input", content)})));
    EXPECT_EQ(outcome.status, 1) << outcome.err;
    EXPECT_THAT(outcome.out + outcome.err, HasSubstr(reason));
  }

  Scratch scratch;
  const std::string log_line = "[0.004s][info][gc] Using G1\n";
};

TEST_F(Limits, ARecordingOfFalseFrames) {
  // Each claims 63 MiB and starts on blocks that never end. The second kind unpacks to that, but for its last block.
  const std::string head = "\x28\xB5\x2F\xFD\xA0\x00\x00\xF0\x03"s;
  expect_refusal("gc", recording(repeated(head + "\x48\0\0"s + head + "\0\0\0"s, 200'000)), "damaged beyond reading");
  std::string cut_short = packed(std::string(63 * megabyte, '\0'));
  cut_short[6] ^= 1;
  expect_refusal("gc", recording(repeated(cut_short, 2000)), "damaged beyond reading");
}

TEST_F(Limits, ARecordingThatUnpacksWithoutEnd) {
  const std::string unknown_field = with_length("\xFA\x7F" + with_length(std::string(megabyte / 2, 'x')));
  expect_refusal("top", recording(repeated(packed(repeated(unknown_field, 100)), 1000)),
                 "more than 500 times its size");
}

TEST_F(Limits, ARecordOfMillionsOfEmptyMessages) {
  // Record.threads holds a ThreadSample, whose field 1 is a thread.
  const std::string record = '\x2A' + with_length(repeated("\x0A\x00"s, 30 * megabyte));
  expect_refusal("top", recording(packed(with_length(record))), "unreadable records");
}

TEST_F(Limits, ALogWithALineThatNeverEnds) {
  expect_refusal("gc", log_line + std::string(20 * megabyte, 'x'), "longer than");
}

TEST_F(Limits, ALogThatUnpacksWithoutEnd) {
  expect_refusal("gc", packed(log_line) + repeated(packed(repeated(std::string(999, ' ') + '\n', 50'000)), 1000),
                 "500 times");
}

}  // namespace
}  // namespace jvmscope::tests
