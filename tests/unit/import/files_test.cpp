#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "tests/support/child.hpp"
#include "tests/support/planted_log.hpp"
#include "tests/support/property.hpp"
#include "tests/support/scratch.hpp"
#include "userspace/import/gc_log_source.hpp"

namespace jvmscope::tests {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

template <class Rewrite>
std::string each_line(const std::string& text, Rewrite rewrite) {
  std::string result;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) result += rewrite(line);
  return result;
}

std::string json_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    escaped += c == '"' ? "\\\"" : c == '>' ? "\\u003e" : c == '<' ? "\\u003c" : std::string(1, c);
  return escaped;
}

/// All that the records say, but for where in the file they were.
std::string content(const Imported& imported) {
  std::string bytes = imported.error;
  for (records::Record record : imported.records) {
    if (record.has_pause()) record.mutable_pause()->clear_line();
    bytes += record.SerializeAsString();
  }
  return bytes;
}

class LogFiles : public testing::TestWithParam<LogFamily> {
 protected:
  std::string part(int64_t count, int64_t first = 0) { return write_log(GetParam(), steady_pauses(count, first)); }

  void shell(const std::string& command) {
    ASSERT_EQ(run({"sh", "-ec", "cd " + scratch / "" + "; " + command}).status, 0) << command;
  }

  void expect_same_as_clean(const Imported& imported, std::string_view what) {
    ASSERT_EQ(clean.gc_pauses().size(), 6);
    EXPECT_TRUE(content(imported) == content(clean)) << what << ": " << imported.error << imported.loss().first();
  }

  Scratch scratch;
  std::string log = part(6);
  Imported clean = import_text(log);
};

INSTANTIATE_TEST_SUITE_P(Family, LogFiles, testing::ValuesIn(log_families));

TEST_P(LogFiles, ReadTheSameAsOtherSystemsSaveThem) {
  expect_same_as_clean(import_text(each_line(log, [](const std::string& line) { return line + "\r\n"; })), "CRLF");
  expect_same_as_clean(import_text(each_line(log, [](const std::string& line) { return line + "\r"; })), "CR");
  expect_same_as_clean(import_text("\xEF\xBB\xBF" + log), "a byte-order mark");
  expect_same_as_clean(
      import_text("Tuesday's log\n\n" + each_line(log, [](const std::string& line) { return line + "\n\n"; })),
      "blank lines");
  expect_same_as_clean(import_text(std::string(9 << 20, '\0') + log), "zeros from truncation");
  expect_same_as_clean(import_text(log.substr(0, log.find_last_not_of('\n') + 1)), "no last line end");
  std::string commas = log;
  std::ranges::replace(commas, '.', ',');
  expect_same_as_clean(import_text(commas), "decimal commas");
}

TEST_P(LogFiles, ReadTheSameWithApplicationOutputBetweenTheirLines) {
  constexpr std::array output{"2024-03-01 00:00:01,5 [main] INFO cache 9K->1K (warm) [id=7\n",
                              "\tat a.B.<init>(B.java:3)]\n", "[INFO] Pause the [GC] <b>now</b> | 3 ms\n",
                              "{\"level\":\"info\",\"message\":\"hello\"}\n"};
  size_t turn = 0;
  expect_same_as_clean(
      import_text(
          each_line(log, [&](const std::string& line) { return output.at(turn++ % output.size()) + line + "\n"; })),
      "mixed");
}

TEST_P(LogFiles, ReadTheSameFromInsideALogCollector) {
  for (const std::string prefix :
       {"2024-03-01T00:00:01.123456789Z ", "2024-03-01T00:00:01.123456789+01:00 stdout F ", "web-1  | ",
        "\x1B[36;1mweb-1  |\x1B[0m ", "[pod/web-7d4/app] 2024-03-01T00:00:01.123456789Z ",
        "Mar  1 00:00:01 host java[4242]: ", "2024-03-01T00:00:01+0000 host java[4242]: ",
        "INFO   | jvm 1    | 2024/03/01 00:00:01 | ", "app: "}) {
    expect_same_as_clean(import_text(each_line(log, [&](const std::string& line) { return prefix + line + "\n"; })),
                         prefix);
  }
  size_t turn = 0;
  expect_same_as_clean(
      import_text(each_line(
          log, [&](const std::string& line) { return ++turn > 2 ? "\x1B[32m" + line + "\x1B[0m\n" : line + "\n"; })),
      "colour that starts later");
  const auto in_halves = [&](fmt::format_string<std::string, std::string> format, auto escape) {
    return import_text(each_line(log, [&](const std::string& line) {
      return fmt::format(format, escape(line.substr(0, line.size() / 2)), escape(line.substr(line.size() / 2)));
    }));
  };
  expect_same_as_clean(
      in_halves("{{\"log\":\"{}\",\"stream\":\"stdout\"}}\n{{\"log\":\"{}\\n\",\"stream\":\"stdout\"}}\n",
                json_escaped),
      "Docker");
  expect_same_as_clean(in_halves("{{\"_PID\":\"42\",\"MESSAGE\":\"{}{}\"}}\n", json_escaped), "journald");
  expect_same_as_clean(in_halves("2024-03-01T00:00:01Z stdout P {}\n2024-03-01T00:00:01Z stdout F {}\n",
                                 [](std::string text) { return text; }),
                       "CRI");
}

TEST_P(LogFiles, OfARotatedSetReadTheSameInAnyOrder) {
  std::vector files{scratch.write("gc.log", part(2, 4)), scratch.write("gc.log.0", part(2, 2)),
                    scratch.write("gc.log.1", part(2, 0)), scratch.write("gc.log.2", "")};
  do {
    expect_same_as_clean(import_files(files), files[0]);
  } while (std::ranges::next_permutation(files).found);
  files.push_back(files[0]);
  expect_same_as_clean(import_files(files), "one named twice");
}

TEST_P(LogFiles, ReadTheSameCompressedOrInAnArchive) {
  scratch.write("whole", log);
  scratch.write("new", part(3, 3));
  scratch.write("old", part(3));
  shell("gzip -k whole old; tar -czf set.tgz new old.gz");
  expect_same_as_clean(import_files({scratch / "whole.gz"}), "gzip");
  expect_same_as_clean(import_files({scratch / "new", scratch / "old.gz"}), "a mixed set");
  expect_same_as_clean(import_files({scratch / "set.tgz"}), "tar");

  shell("echo notes > README; tar -cf more.tar README whole");
  const Imported more = import_files({scratch / "more.tar"});
  EXPECT_EQ(more.durations_us(), clean.durations_us());
  EXPECT_THAT(more.loss().first(), HasSubstr("more.tar(README)"));
}

TEST_P(LogFiles, ThatHoldSeveralRunsKeepThemApart) {
  const Imported imported = import_text(part(100) + part(100) + part(100));
  EXPECT_EQ(imported.statistics.run_count, 3);
  EXPECT_EQ(imported.gc_pauses().size(), 300);
  EXPECT_EQ(imported.statistics.elapsed, 3 * *import_text(part(100)).statistics.elapsed);
}

TEST_P(LogFiles, LoseOnlyTheRecordsThatACutGoesThrough) {
  const size_t first_end = part(1).size();
  const size_t last_start = part(5).size();
  EXPECT_PROPERTY([&] {
    const size_t from = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, first_end));
    const size_t to = *rc::gen::resize(100, rc::gen::inRange(last_start, log.size()));
    std::vector<int64_t> durations = import_text(log.substr(from, to - from)).durations_us();
    RC_ASSERT(durations.size() >= 4U);
    if (durations.front() == 1000) durations.erase(durations.begin());
    if (durations.back() == 6000) durations.pop_back();
    RC_ASSERT((durations == std::vector<int64_t>{2000, 3000, 4000, 5000}));
  });
  const Imported cut = import_text(log.substr(0, (last_start + log.size()) / 2));
  EXPECT_EQ(cut.gc_pauses().size(), 5);
  EXPECT_GE(cut.loss().count(), 1);
}

TEST_P(LogFiles, AreFollowedAcrossRotationAndTruncation) {
  const std::string path = scratch.write("gc.log", part(2));
  const auto source = import::open_gc_logs({path}, true).value();
  std::vector<int64_t> seen_ms;
  const records::Sink sink = [&](const records::Record& record) {
    if (record.has_pause()) seen_ms.push_back(record.pause().collection().gc_ns() / 1'000'000);
  };
  const auto await = [&](size_t count) {
    for (int reads = 0; seen_ms.size() < count && reads < 100; ++reads) ASSERT_TRUE(source->read(sink).value());
  };
  await(2);
  std::ofstream(path, std::ios::app) << part(1, 2);
  std::filesystem::rename(path, path + ".0");
  scratch.write("gc.log", part(2, 3));
  await(5);
  scratch.write("gc.log", part(1, 5));
  await(6);
  source->stop();
  EXPECT_FALSE(source->read(sink).value());
  EXPECT_THAT(seen_ms, ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(LogFile, MayChangeItsFamilyWhenTheJdkIsUpgraded) {
  const Imported imported =
      import_text(write_log(LogFamily::legacy, steady_pauses(3)) + "[0.01s][info][gc] Using Serial\n" +
                  write_log(LogFamily::unified, steady_pauses(2)));
  EXPECT_THAT(imported.durations_us(), ElementsAre(1000, 2000, 3000, 1000, 2000));
  EXPECT_EQ(imported.statistics.runs.at(0).jvm().collector(), "CMS");
  EXPECT_EQ(imported.statistics.runs.at(1).jvm().collector(), "Serial");
}

TEST(LogFile, ThatIsMissingFromASetDoesNotCountAsTimeWithoutPauses) {
  const Scratch scratch;
  const Imported imported =
      import_files({scratch.write("gc.log.0", write_log(LogFamily::unified, steady_pauses(10))),
                    scratch.write("gc.log.2", write_log(LogFamily::unified, steady_pauses(10, 100)))});
  EXPECT_EQ(imported.statistics.run_count, 2);
  EXPECT_LT(imported.statistics.elapsed.value(), std::chrono::seconds(20));
}

TEST(LogFile, WithoutAGcRecordIsAnErrorThatSaysWhatItLooksLike) {
  using namespace std::string_view_literals;
  EXPECT_THAT(import_text("").error, HasSubstr("gc.log holds no GC record: it is empty"));
  EXPECT_THAT(import_text("\n\x1B[31mDear diary\n").error, HasSubstr("text that starts \"?[31mDear diary\""));
  EXPECT_THAT(import_text("JAVA PROFILE 1.0.2\0"sv).error, HasSubstr("a heap dump"));
  EXPECT_THAT(import_text("2024-01-01\nFull thread dump OpenJDK\n").error, HasSubstr("a thread dump"));
  EXPECT_THAT(import_text("\xFF\xFE[\0G\0C\0"sv).error, HasSubstr("UTF-16"));
  EXPECT_THAT(import_text("[0.01s][info][gc] Using G1\n").error, HasSubstr("had not collected yet"));
  EXPECT_THAT(import_files({"/"}).error, HasSubstr("is a directory"));

  const Scratch scratch;
  const std::string log = scratch.write("gc.log", write_log(LogFamily::legacy, steady_pauses(1)));
  EXPECT_THAT(import_files({log, scratch.write("notes", "notes\n")}).error, HasSubstr("notes holds no GC record"));
}

TEST(LogFile, PastALimitIsRefused) {
  EXPECT_THAT(import_text("first\n" + std::string(9 << 20, 'x')).error,
              HasSubstr("gc.log:2: a line is longer than the limit"));
  const Scratch scratch;
  ASSERT_EQ(run({"sh", "-c", "head -c 300M /dev/zero | gzip | gzip > " + scratch / "zeros"}).status, 0);
  EXPECT_THAT(import_files({scratch / "zeros"}).error, HasSubstr("more than 500 times its size"));
}

TEST(LogFile, WhoseCompressedDataIsCutOffGivesWhatThereIsAndSaysSo) {
  const Scratch scratch;
  const std::string path = scratch.write("gc.log", write_log(LogFamily::legacy, steady_pauses(4000)));
  ASSERT_EQ(run({"gzip", path}).status, 0);
  std::filesystem::resize_file(path + ".gz", std::filesystem::file_size(path + ".gz") / 2);
  const Imported imported = import_files({path + ".gz"});
  EXPECT_THAT(imported.gc_pauses().size(), testing::AllOf(testing::Gt(1000), testing::Lt(2100))) << imported.error;
  EXPECT_GT(imported.loss().count(), 0);
}

TEST(LogFile, InACompressedArchiveThatIsCutOffGivesWhatThereIsAndSaysSo) {
  const Scratch scratch;
  scratch.write("gc.log", write_log(LogFamily::legacy, steady_pauses(4000)));
  const std::string path = scratch / "logs.tgz";
  ASSERT_EQ(run({"tar", "-czf", path, "-C", scratch.path(), "gc.log"}).status, 0);
  std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
  const Imported imported = import_files({path});
  EXPECT_THAT(imported.gc_pauses().size(), testing::AllOf(testing::Gt(1000), testing::Lt(2100))) << imported.error;
  EXPECT_GT(imported.loss().count(), 0);
}

}  // namespace
}  // namespace jvmscope::tests
