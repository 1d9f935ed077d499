// Every release opens the recordings of those before it. tests/released has one of each format, written by the release
// that brought it, with the JVM's own log: `record --exact` on Churn, for three times "allocate 20", "gc" and "dump".
#include <gmock/gmock.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "tests/support/scratch.hpp"
#include "tests/support/watch.hpp"
#include "userspace/records/recording_format.hpp"
#include "userspace/records/recording_reader.hpp"

namespace jvmscope::tests {
namespace {

class Released : public testing::TestWithParam<uint32_t> {
 protected:
  static std::string file(std::string_view extension = "jvms") {
    return fmt::format("{}/tests/released/format-{}.{}", JVMSCOPE_SOURCES, GetParam(), extension);
  }

  static std::vector<Json> objects(std::string_view type, const Arguments& command) {
    const Outcome outcome = run(jvmscope(command + Arguments{"--format", "json"}));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return objects_of(type, outcome.out);
  }
};

INSTANTIATE_TEST_SUITE_P(Format, Released, testing::Range(1U, records::format_version + 1),
                         testing::PrintToStringParamName());

TEST_P(Released, HasNoLossAndNoFieldThatIsForgotten) {
  auto reader = records::RecordingReader::open(file()).value();
  std::string all;
  const records::Sink wrap = [&](const records::Record& record) {
    google::protobuf::io::StringOutputStream stream(&all);
    google::protobuf::io::CodedOutputStream out(&stream);
    out.WriteTag(1 << 3 | 2);  // Field 1, with a length.
    out.WriteVarint32(record.ByteSizeLong());
    record.SerializeWithCachedSizes(&out);
  };
  while (reader.read(wrap).value()) {
  }

  // protoc prints a field that the schema lacks by its number.
  const Scratch scratch;
  const std::string schema = scratch.write("all.proto", R"(syntax = "proto3"; import "userspace/records/record.proto";
                                                           message All { repeated jvmscope.records.Record r = 1; })");
  const Outcome text = run({"sh", "-c", R"(protoc -I "$0" -I "$1" --decode All "$2" <"$3")", JVMSCOPE_SOURCES,
                            scratch.path(), schema, scratch.write("all", all)});
  ASSERT_NE(text.out.find("\n  census {"), std::string::npos) << text.err;
  std::istringstream words(text.out);
  for (std::string word, rest; words >> word && std::getline(words, rest);)
    ASSERT_TRUE(std::isdigit(word.front()) == 0 && word != "loss") << word << rest;
}

TEST_P(Released, ShowsWhatTheJvmLoggedAndWhatWasPlanted) {
  const Json recorded = objects("gc_summary", {"gc", file()}).at(0);
  const Json logged = objects("gc_summary", {"gc", file("gc.log")}).at(0);
  EXPECT_NEAR(recorded["total_pause_ns"].get<double>() / logged["total_pause_ns"].get<double>(), 1, 0.01);
  EXPECT_EQ(objects("pause", {"gc", file()}).back()["operation"], "ThreadDump");

  constexpr double planted_bytes = 60 << 20;
  EXPECT_NEAR(named(objects("pool_summary", {"top", file()}), "main")["allocated_bytes"], planted_bytes, 1e5);
  EXPECT_NEAR(named(objects("class", {"alloc", file()}), "byte[]")["bytes"], planted_bytes, 1e5);
  EXPECT_THAT(Json(objects("profile_stack", {"profile", "-e", "alloc", file()})).dump(),
              testing::HasSubstr("Churn.obey(Churn.java:"));
  EXPECT_EQ(objects("card_summary", {"cards", file()}).at(0)["pauses"], 3);
}

}  // namespace
}  // namespace jvmscope::tests
