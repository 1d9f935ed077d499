// Heap dumps, archives and frames that go past their limits are refused, with the reason, under a cap on memory and
// time.
#include <gmock/gmock.h>

#include "tests/support/every_view.hpp"
#include "tests/support/hprof_bytes.hpp"
#include "tests/support/json_lines.hpp"
#include "tests/support/planted_log.hpp"
#include "tests/support/scratch.hpp"
#include "userspace/records/recording_format.hpp"

namespace jvmscope::tests {
namespace {

using namespace hprof;
using testing::HasSubstr;

constexpr size_t megabyte = size_t{1} << 20;

template <class Piece>
std::string joined(uint64_t count, const Piece& piece) {
  std::string whole;
  for (uint64_t i = 1; i <= count; ++i) whole += piece(i);
  return whole;
}

std::string instance_of(uint64_t class_id) {
  return big(0x21, 1) + big(16 * class_id, 8) + big(0, 4) + big(class_id, 8) + big(0, 4);
}

std::string array_of(uint64_t class_id) {
  return big(0x22, 1) + big(16 * class_id, 8) + big(0, 4) + big(0, 4) + big(class_id, 8);
}

class FileLimits : public testing::Test {
 protected:
  /// Compressed streams may follow one another, so what is large is made of copies of one.
  std::string gzipped(const std::string& bytes, size_t copies = 1) {
    return joined(copies, [once = run({"gzip", "-c", scratch.write("plain", bytes)}).out](uint64_t) { return once; });
  }

  /// A member of a tar file: its header, and its content in whole blocks.
  std::string tar_member(const std::string& content) {
    scratch.write("member", content);
    return run({"tar", "-c", "-C", scratch.path(), "member"}).out.substr(0, 512 + (content.size() + 511) / 512 * 512);
  }

  Outcome read(const std::string& view, const std::string& content) {
    return run(capped(jvmscope({view, scratch.write("input", content), "--format", "json"})));
  }

  void expect_refusal(const std::string& view, const std::string& content, const std::string& reason) {
    const Outcome outcome = read(view, content);
    EXPECT_EQ(outcome.status, 1) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(reason));
  }

  Scratch scratch;
  const std::string log = write_log(LogFamily::unified, steady_pauses(3));
};

TEST_F(FileLimits, ADumpOfTooManyClasses) {
  const std::string input = scratch.write("input", file_header() + heap(joined(501'000, instance_of)));
  const Outcome outcome = run(capped(jvmscope({"alloc", input, "-n", "1"})));
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("its classes pass the limit of 500,000"));
  EXPECT_THAT(outcome.out, HasSubstr("499999 more classes"));
}

TEST_F(FileLimits, ADumpOfTooManyArrayClasses) {
  EXPECT_EQ(read("alloc", file_header() + heap(joined(20'000, array_of))).status, 0);
  expect_refusal("alloc", file_header() + heap(joined(20'001, array_of)), "its array classes pass the limit of 20,000");
}

TEST_F(FileLimits, ADumpOfTooManyNames) {
  const std::string names = joined(1000, [](uint64_t id) { return record(1, big(id, 8) + std::string(1000, 'x')); });
  expect_refusal("alloc", gzipped(file_header()) + gzipped(names, 1000), "its names pass the limit of 256 MiB");
}

TEST_F(FileLimits, ADumpThatUnpacksWithoutEnd) {
  const std::string stack_trace = record(5, std::string(megabyte, '\0'));
  expect_refusal("alloc", gzipped(gzipped(file_header()) + gzipped(stack_trace, 10'000)),
                 "more than 1100 times its size");
}

TEST_F(FileLimits, AClassNameThatIsTooLongIsCut) {
  const Outcome outcome =
      read("alloc", file_header() + named_class(8, std::string(60'000, 'x')) + heap(instance_of(8)));
  EXPECT_EQ(objects_of("class", outcome.out).at(0)["name"], std::string(1024, 'x'));
}

TEST_F(FileLimits, AnArchiveOfTooManyFiles) {
  const std::string member = tar_member(log);
  EXPECT_EQ(read("gc", gzipped(member, 1000)).status, 0);
  expect_refusal("gc", gzipped(member, 1001), "holds more than 1000 files");
  expect_refusal("gc", gzipped(tar_member(""), 1001) + gzipped(member), "holds more than 1000 files");
}

TEST_F(FileLimits, AnArchiveOfEndlessEmptyFiles) {
  const std::string empty_files = joined(2000, [header = tar_member("")](uint64_t) { return header; });
  expect_refusal("gc", gzipped(gzipped(empty_files, 1000)), "more than 500 times its size");
}

TEST_F(FileLimits, AnArchiveWhoseMemberUnpacksWithoutEndWhileItIsListed) {
  // The listing reads each member up to its first time stamp, and has to get past the rest: here a terabyte.
  std::filesystem::resize_file(scratch.write("huge", log), megabyte * megabyte);
  const std::string start = run({"sh", "-c", "tar -c -C \"$0\" huge | head -c 1M", scratch.path()}).out;
  const std::string gigabyte = gzipped(std::string(megabyte, '\0'), 1024);
  expect_refusal("gc", gzipped(gzipped(gzipped(start)) + gzipped(gigabyte, 1024)), "more than 500 times its size");
}

TEST_F(FileLimits, AFrameThatIsTooLargeIsDamage) {
  // It holds 65 MiB of zeros, in blocks of 128 KiB that each repeat one byte.
  using namespace std::string_literals;
  const std::string frame = "\x28\xB5\x2F\xFD\xA0\x00\x00\x10\x04"s + joined(520, [](uint64_t block) {
                              return (block < 520 ? '\x02' : '\x03') + "\x00\x10\x00"s;
                            });
  const records::RecordingHeader header;
  const Outcome outcome = read("gc", std::string(reinterpret_cast<const char*>(&header), sizeof header) + frame);
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  const Json loss = objects_of("loss", outcome.out).at(0);
  EXPECT_EQ(loss["what"], "damaged or cut-off bytes in the recording");
  EXPECT_EQ(loss["count"], frame.size());
}

}  // namespace
}  // namespace jvmscope::tests
