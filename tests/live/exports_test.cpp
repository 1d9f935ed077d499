// Files for other tools, read by those tools or their schemas, and what `report` refuses.
#include <gmock/gmock.h>

#include "tests/support/jdk.hpp"
#include "tests/support/json_lines.hpp"
#include "tests/support/scratch.hpp"

namespace jvmscope::tests {
namespace {

using testing::HasSubstr;

class Exports : public testing::Test {
 protected:
  void record() {
    Child jvm(default_jdk.java({"-XX:+UseG1GC", "-Xmx128m"}, {"Service", "2", "0"}));
    jvm.await_out("ready\n");
    Child recorder(jvmscope({"record", jvm.pid_text(), "-i", "100ms", "-o", recording}));
    recorder.await_err("recording JVM");
    for (const char* order : {"second 700 maker", "gc"}) jvm.ask(order);
    ASSERT_EQ(recorder.interrupt().status, 0);
  }

  std::vector<Json> replay(std::string_view type, const Arguments& view) const {
    return objects_of(type, run(jvmscope(view + Arguments{recording, "--format", "json"})).out);
  }

  Scratch scratch;
  std::string recording = scratch / "x.jvms";
};

TEST_F(Exports, GoToolPprofFindsTheSameTotals) {
  REQUIRE_ROOT();
  record();
  for (const auto& [event, key, unit] :
       {std::tuple("cpu", "total_ns", "ns"), std::tuple("alloc", "total_bytes", "B")}) {
    ASSERT_EQ(run(jvmscope({"profile", recording, "-e", event, "-o", scratch / "x.pprof"})).status, 0);
    const Outcome top = run({"env", "HOME=" + scratch.path().string(), "go", "tool", "pprof", "-top", "-nodefraction=0",
                             "-symbolize=none", std::string("-unit=") + unit, scratch / "x.pprof"});
    const int64_t total = replay("profile_summary", {"profile", "-e", event}).at(0).at(key);
    EXPECT_GT(total, 0);
    EXPECT_THAT(top.out, HasSubstr(fmt::format("100% of {}{} total", total, unit))) << top.err;
    const auto methods = replay("method", {"profile", "-e", event});
    const auto half =
        std::ranges::find(methods, Json("Service.secondHalf"), [](const Json& method) { return method.at("name"); });
    ASSERT_NE(half, methods.end());
    EXPECT_THAT(top.out,
                testing::ContainsRegex(fmt::format(" {}{} +[0-9.]+% +Service.secondHalf", half->at(key).dump(), unit)));
  }
}

struct Track {
  std::string name;
  bool is_counter = false;
  int64_t now_ns = 0;
  int open_slices = 0;
  std::vector<std::string> slices{};
  int64_t covered_ns = 0;
};

/// From protoc's text. Each event must be on a described track of its kind, and slices must nest in order.
std::vector<Track> read_tracks(const std::string& text) {
  std::map<std::string, Track> tracks;
  std::map<std::string, std::string> fields;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const size_t start = line.find_first_not_of(' ');
    const size_t end = line.find_first_of(": ", start);
    EXPECT_FALSE(std::isdigit(line[start])) << "a field that the schema lacks: " << line;
    if (line != "}") {
      if (end != std::string::npos)
        fields[line.substr(start, end - start)] = line.substr(std::min(end + 2, line.size()));
      continue;
    }
    if (fields.contains("uuid")) {
      EXPECT_TRUE(!fields.contains("parent_uuid") || tracks.contains(fields["parent_uuid"]));
      tracks[fields["uuid"]].name = fields["name"] + fields["thread_name"] + fields["process_name"];
      tracks[fields["uuid"]].is_counter = fields.contains("counter");
    } else {
      Track& track = tracks.at(fields["track_uuid"]);
      EXPECT_EQ(track.is_counter, fields["type"] == "TYPE_COUNTER");
      const int64_t time_ns = std::stoll(fields["timestamp"]);
      const int64_t elapsed_ns = time_ns - std::exchange(track.now_ns, time_ns);
      EXPECT_TRUE(track.is_counter || elapsed_ns >= 0) << track.name;
      if (track.open_slices > 0) track.covered_ns += elapsed_ns;
      if (fields["type"] == "TYPE_SLICE_BEGIN") track.slices.push_back(fields["name"]);
      if (!track.is_counter) track.open_slices += fields["type"] == "TYPE_SLICE_BEGIN" ? 1 : -1;
      EXPECT_GE(track.open_slices, 0);
    }
    fields.clear();
  }
  std::vector<Track> all;
  for (auto& [uuid, track] : tracks) EXPECT_EQ(all.emplace_back(std::move(track)).open_slices, 0);
  return all;
}

// PERFETTO_SCHEMA may name Perfetto's own perfetto_trace.proto.
TEST_F(Exports, APerfettoTraceHasPausesPhasesWorkersAndStates) {
  REQUIRE_ROOT();
  record();
  ASSERT_EQ(run(jvmscope({"report", recording, "-o", scratch / "x.pftrace"})).status, 0);
  const char* chosen = std::getenv("PERFETTO_SCHEMA");
  const std::filesystem::path schema = chosen != nullptr ? chosen : JVMSCOPE_SOURCES "/tests/live/trace_subset.proto";
  const Outcome decoded = run({"sh", "-c", R"(protoc --decode=perfetto.protos.Trace -I "$0" "$1" <"$2")",
                               schema.parent_path(), schema, scratch / "x.pftrace"});
  ASSERT_EQ(decoded.status, 0) << decoded.err;
  const std::vector<Track> tracks = read_tracks(decoded.out);
  const auto track = [&](const std::string& name) {
    const auto found = std::ranges::find(tracks, '"' + name + '"', &Track::name);
    return found != tracks.end() ? *found : throw std::runtime_error("there is no track " + name);
  };

  const std::vector<Json> pauses = replay("pause", {"gc"});
  double stopped_ns = 0;
  for (const Json& pause : pauses) stopped_ns += pause.at("total_ns").get<double>();
  EXPECT_EQ(track("Pauses").slices.size(), pauses.size());
  EXPECT_NEAR(static_cast<double>(track("Pauses").covered_ns), stopped_ns, stopped_ns / 10);
  EXPECT_THAT(track("Phases").slices, testing::Contains(HasSubstr("Mark live objects")));
  EXPECT_THAT(track("In pauses").slices, testing::Contains("\"running\""));
  EXPECT_GE(track("maker").covered_ns, 600'000'000);
  EXPECT_THAT(track("http-nio-8080-exec-1").slices, testing::ElementsAre("\"mostly wait\""));
  EXPECT_TRUE(track("Heap used").is_counter && track("user").is_counter);
}

TEST_F(Exports, ThePageOfALaunchedJvmHasItsThreadsFromTheStart) {
  REQUIRE_ROOT();
  const Outcome outcome = run(jvmscope(Arguments{"report", "-i", "1m", "-o", scratch / "x.html", "--"} +
                                       default_jdk.java({}, {"Churn", "allocate 50"})));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(read_file(scratch / "x.html").value().find(R"("name":"main","pool")") != std::string::npos);
}

TEST_F(Exports, ReportSaysWhatItCannotWriteAndLeavesNoFile) {
  const std::string log = scratch.write("gc.log", "[GC (Allocation Failure)  8192K->512K(16384K), 0.0010000 secs]\n");
  const auto refusal = [&](const Arguments& arguments) { return run(jvmscope(Arguments{"report"} + arguments)).err; };
  EXPECT_THAT(refusal({log, "-o", scratch / "x.pdf"}), HasSubstr("not .pdf"));
  EXPECT_THAT(refusal({log, "-o", scratch / "x.pftrace"}), HasSubstr("a trace needs time stamps"));
  EXPECT_THAT(refusal({log, log, "-o", scratch / "x.pftrace"}), HasSubstr("--together"));
  EXPECT_THAT(refusal({log, "--format", "html", "-o", log}), HasSubstr("is also an input"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);
}

}  // namespace
}  // namespace jvmscope::tests
