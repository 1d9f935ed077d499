// What the views say of a file that they could read only in part, and of one that lacks a figure.
#include <fcntl.h>
#include <gmock/gmock.h>

#include "tests/support/child.hpp"
#include "tests/support/json_lines.hpp"
#include "tests/support/planted_log.hpp"
#include "tests/support/scratch.hpp"
#include "userspace/records/recording_writer.hpp"

namespace jvmscope::tests {
namespace {

using testing::HasSubstr;
using testing::Not;

class PartialInput : public testing::Test {
 protected:
  /// Ten seconds, each a frame with a pause and an exact census of 240 bytes. `damaged` is one of them, or none.
  std::string recording(const std::string& name, int64_t damaged = -1) {
    std::string path = scratch.write(name, "");
    const Descriptor file = Descriptor::open(path, O_WRONLY).value();
    records::RecordingWriter writer = records::RecordingWriter::start(file).value();
    records::Record record;
    record.mutable_process()->set_pid(7);
    record.mutable_description()->mutable_jvm()->set_tier(records::Jvm::USDT);
    EXPECT_TRUE(writer.append(record));
    for (int64_t second = 1; second <= 10; ++second) {
      record.set_time_ns(second * 1'000'000'000);
      record.mutable_pause()->set_total_ns(1'000'000);
      record.mutable_pause()->mutable_collection()->set_name("Young");
      EXPECT_TRUE(writer.append(record));
      record.mutable_census()->set_expected_bytes(240);
      records::Census::Class& counted = *record.mutable_census()->add_classes();
      counted.set_name("Order");
      counted.set_count(10);
      counted.set_bytes(240);
      EXPECT_TRUE(writer.append(record) && writer.close_frame());
      if (second != damaged) continue;
      lseek(file.get(), -8, SEEK_CUR);
      EXPECT_TRUE(file.write("XXXXXXXX"));
    }
    return path;
  }

  static Json summary(const std::string& view, const Arguments& arguments) {
    return objects_of(view + "_summary", run(jvmscope(Arguments{view, "--format", "json"} + arguments)).out).at(0);
  }

  /// A run of ZGC under a plain -Xlog:gc, which allocates `megabytes` between each two of its 20 cycles.
  static std::string zgc_run(int megabytes) {
    std::string log = "[0.01s][info][gc] Using The Z Garbage Collector\n";
    for (int id = 0; id < 20; ++id) {
      log += fmt::format("[{}.0s][info][gc] GC({}) Garbage Collection (Warmup) {}M(50%)->10M(5%)\n", id + 1, id,
                         megabytes + 10);
    }
    return log;
  }

  Scratch scratch;
};

TEST_F(PartialInput, ACensusWithADamagedPartIsNotExactAndPassesNoGate) {
  const std::string whole = recording("whole.jvms");
  const std::string damaged = recording("damaged.jvms", 5);
  EXPECT_EQ(summary("alloc", {whole})["exact"], true);
  EXPECT_EQ(summary("alloc", {damaged})["bytes"], 9 * 240);
  EXPECT_EQ(summary("alloc", {damaged})["exact"], false);

  EXPECT_EQ(run(jvmscope({"diff", whole, whole, "--fail-above", "1%"})).status, 0);
  const Outcome gated = run(jvmscope({"diff", whole, damaged, "--fail-above", "1%"}));
  EXPECT_EQ(gated.status, 1);
  EXPECT_THAT(gated.err, HasSubstr("damaged.jvms was compared"));
}

TEST_F(PartialInput, APageDoubtsOnlyTheRunThatIsDamaged) {
  const std::string page = run(jvmscope({"report", recording("a.jvms", 5), recording("b.jvms"), "-o", "-"})).out;
  const size_t second_run = page.find(R"("name":"b.jvms")");
  ASSERT_NE(second_run, std::string::npos);
  for (const char* doubt : {"Some pauses were lost", "No figure is exact"}) {
    EXPECT_NE(page.find(doubt), std::string::npos) << doubt;
    EXPECT_LT(page.rfind(doubt), second_run) << doubt;
  }
}

TEST_F(PartialInput, AFlameGraphSaysWhatWasLost) {
  const std::string whole = read_file(JVMSCOPE_SOURCES "/tests/released/format-1.jvms").value();
  const auto page_of = [&](std::string_view bytes) {
    return run(jvmscope({"profile", "-e", "alloc", scratch.write("run.jvms", bytes), "--format", "html"})).out;
  };
  EXPECT_TRUE(page_of(whole.substr(0, whole.size() - 1)).find("cut-off bytes") != std::string::npos);
  EXPECT_TRUE(page_of(whole).find(R"("losses":[])") != std::string::npos);
}

TEST_F(PartialInput, AStretchIsIncompleteOnlyIfTheDamageReachesIntoIt) {
  const std::string damaged = recording("damaged.jvms", 5);
  EXPECT_EQ(summary("gc", {damaged, "--from", "4.5s"})["complete"], false);
  EXPECT_EQ(summary("gc", {damaged, "--from", "6.5s"})["complete"], true);
  EXPECT_EQ(summary("gc", {damaged, "--to", "3.5s"})["complete"], true);
}

TEST_F(PartialInput, AStretchOfALogKeepsTheLinesThatWereNotUnderstood) {
  const std::string log = write_log(LogFamily::unified, steady_pauses(2)) +
                          "[2.5s][info][gc] GC(1) Pause Young (Normal) 8M->\n" +
                          write_log(LogFamily::unified, steady_pauses(8, 2));
  EXPECT_THAT(run(jvmscope({"gc", scratch.write("gc.log", log), "--to", "5s"})).out, HasSubstr("lost: 1 GC lines"));
}

TEST_F(PartialInput, AGateDoesNotPassAFileThatWasInterrupted) {
  // Its output is far more than a pipe holds, so it cannot have finished.
  const std::string log = scratch.write("gc.log", write_log(LogFamily::unified, steady_pauses(10'000)));
  Child gc(jvmscope({"gc", log, "--format", "json", "--max-pause", "9s"}));
  gc.await_out("Young");
  const Outcome outcome = gc.interrupt();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("interrupted before the end of the file"));
}

TEST_F(PartialInput, ARunWhosePausesWereNotLoggedShowsThemAsUnknown) {
  const std::string log = scratch.write("gc.log", zgc_run(100) + zgc_run(100));
  const Json first_run = objects_of("gc_run", run(jvmscope({"gc", log, "--format", "json"})).out).at(0);
  for (const char* key : {"pauses", "total_pause_ns", "max_pause_ns"}) EXPECT_EQ(first_run.at(key), nullptr) << key;
}

TEST_F(PartialInput, ACycleWithoutADurationIsListedWithoutOne) {
  const std::string log = scratch.write("gc.log", zgc_run(100));
  const std::string listed = run(jvmscope({"gc", log, "--pauses", "--concurrent"})).out;
  EXPECT_THAT(listed, testing::AllOf(HasSubstr("beside the application"), Not(HasSubstr("0.000 ms"))));
}

TEST_F(PartialInput, LogsWithoutPausesAreComparedByWhatTheyAllocated) {
  const auto status_at = [&](int megabytes) {
    const Arguments logs{scratch.write("before.log", zgc_run(100)), scratch.write("after.log", zgc_run(megabytes))};
    return run(jvmscope(Arguments{"diff", "--fail-above", "1%"} + logs)).status;
  };
  EXPECT_EQ(status_at(150), 3);
  EXPECT_EQ(status_at(103), 0);  // Within one collection's worth.
}

TEST_F(PartialInput, ARecordingThatCannotBeSavedIsAnError) {
  const std::string whole = recording("whole.jvms");
  std::filesystem::create_symlink("loop", scratch / "loop");
  const Outcome outcome = run(jvmscope({"gc", whole, "--save", scratch / "loop/x.jvms"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("x.jvms"));
}

}  // namespace
}  // namespace jvmscope::tests
