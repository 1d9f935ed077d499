// What befalls jvmscope itself: it is killed, its disk is full, its reader goes away or falls behind. The JVM must not
// notice, and nothing may be wrong without saying so.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <numeric>
#include <random>
#include <regex>
#include <set>
#include <thread>

#include "symbolizer/libjvm.hpp"
#include "tests/support/every_view.hpp"
#include "tests/support/safepoint_log.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::IsEmpty;

/// How many bytes of the JVM's code differ from its file. Each probe is one.
int count_breakpoints(const Child& jvm) {
  const symbolizer::ProcessMemory memory(jvm.pid());
  const auto mappings = symbolizer::read_mappings(jvm.pid()).value();
  const auto code =
      *std::ranges::find_if(mappings, [](const auto& one) { return one.executable && one.file_name() == "libjvm.so"; });
  const auto running = memory.read_array<char>(code.start, code.end - code.start, 1 << 26).value();
  const std::string file = read_file(code.path).value();
  return std::inner_product(running.begin(), running.end(), &file[code.file_offset], 0, std::plus(),
                            std::not_equal_to());
}

/// The programs, maps and links that a process holds, in bpftool's words.
std::set<std::pair<std::string, int>> kernel_objects_of(const Child& process) {
  static const std::regex pattern(R"((prog|map|link)_id:\s+(\d+))");
  std::set<std::pair<std::string, int>> objects;
  for (const auto& entry : fs::directory_iterator("/proc/" + process.pid_text() + "/fdinfo")) {
    const std::string text = read_file(entry).value_or("");
    for (std::sregex_iterator match(text.begin(), text.end(), pattern), end; match != end; ++match) {
      objects.emplace((*match)[1], std::stoi((*match)[2]));
    }
  }
  return objects;
}

/// The kernel frees them after a grace period or two. Returns those that it has not in ten seconds.
std::set<std::pair<std::string, int>> survivors_of(std::set<std::pair<std::string, int>> objects) {
  for (const auto deadline = std::chrono::steady_clock::now() + 10s; std::chrono::steady_clock::now() < deadline;) {
    std::set<std::pair<std::string, int>> left;
    for (const char* kind : {"prog", "map", "link"}) {
      const std::string listing = "\n" + run({"/usr/sbin/bpftool", kind, "show"}).out;
      std::ranges::copy_if(objects, std::inserter(left, left.end()), [&](const auto& object) {
        return object.first == kind && listing.find(fmt::format("\n{}: ", object.second)) != std::string::npos;
      });
    }
    objects = left;
    if (objects.empty()) break;
    std::this_thread::sleep_for(20ms);
  }
  return objects;
}

int64_t now_ns() {
  return Duration(std::chrono::system_clock::now().time_since_epoch()).count();
}

class Mishaps : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    jvm.emplace(default_jdk.java(Arguments{"-XX:+UseSerialGC", "-Xmx64m", "-Xmn1m", "-XX:-UseTLAB"} +
                                     safepoint_log_flags(default_jdk, scratch / "gc.log"),
                                 {"Churn"}));
    jvm->await_out("ready\n");
  }

  void TearDown() override {
    if (jvm) {
      EXPECT_EQ(jvm->ask("gc"), "done");
    }
  }

  /// For long enough to fill several frames of a recording.
  void pause_now_and_then() {
    for (int i = 0; i < 35; ++i) {
      std::this_thread::sleep_for(100ms);
      jvm->ask("allocate 2");
    }
  }

  /// Each pause of the log is either shown or counted as lost, and what is shown is whole or marked.
  void expect_losses_to_be_counted(const Outcome& outcome, size_t earlier_pauses) {
    int64_t lost = 0;
    for (const Json& loss : objects_of("loss", outcome.out)) {
      if (loss["what"].get<std::string>().starts_with("safepoints")) lost += loss["count"].get<int64_t>();
    }
    const std::vector<Json> pauses = objects_of("pause", outcome.out);
    EXPECT_GT(lost, 0);
    EXPECT_EQ(pauses.size() + lost, read_safepoint_log(scratch / "gc.log").size() - earlier_pauses);
    for (const Json& pause : pauses) {
      if (pause["threads"].is_null()) continue;
      ASSERT_EQ(total_ns(named(pause["threads"], "VM Thread")), pause["total_ns"]);
    }
    EXPECT_EQ(objects_of("gc_summary", outcome.out).at(0)["complete"], false);
    EXPECT_THAT(outcome.err, HasSubstr("the gates cannot be judged: some pauses were lost"));
    EXPECT_EQ(outcome.status, 1);
  }

  Scratch scratch;
  std::optional<Child> jvm;
};

TEST_F(Mishaps, KilledAtAnyMomentItLeavesNothingInTheKernelOrTheJvm) {
  Child busy(default_jdk.java({"-Xmx64m"}, {"HeapFaults", "allocate=1000000", "pace=300", "collect=100"}));
  const std::vector<Arguments> views{{"record", "-o", scratch / "run.jvms"},
                                     {"profile", "-e", "wall"},
                                     {"gc", "--counters", "task-clock"},
                                     {"cards"},
                                     {"alloc"}};
  std::mt19937 random(1);
  size_t objects_seen = 0;
  int breakpoints_seen = 0;
  for (size_t round = 0; round < 16; ++round) {
    const bool in_full_flow = round < views.size();
    Child watch(jvmscope(views[round % views.size()] + Arguments{jvm->pid_text(), busy.pid_text()}));
    while (in_full_flow && count_breakpoints(*jvm) == 0) {
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % 300));  // The moment itself, and not a wait.
    if (round % 5 == 4) watch.signal(SIGINT);                                // It dies while it detaches.
    watch.signal(SIGSTOP);
    siginfo_t unused{};
    waitid(P_PID, number(watch.pid()), &unused, WSTOPPED | WEXITED | WNOWAIT);
    const auto objects = kernel_objects_of(watch);
    objects_seen += objects.size();
    breakpoints_seen += count_breakpoints(busy);
    watch.signal(SIGKILL);
    watch.finish();
    EXPECT_THAT(survivors_of(objects), IsEmpty());
    EXPECT_EQ(count_breakpoints(*jvm) + count_breakpoints(busy), 0);
  }
  EXPECT_GT(objects_seen, 100);
  EXPECT_GT(breakpoints_seen, 10);
}

TEST_F(Mishaps, KilledItLeavesARecordingThatLacksAtMostTwoSeconds) {
  Child record(jvmscope({"record", jvm->pid_text(), "-o", scratch / "run.jvms"}));
  record.await_err("recording");
  pause_now_and_then();
  record.signal(SIGKILL);
  const int64_t killed_ns = now_ns();
  record.finish();
  const Outcome replay = run(jvmscope({"gc", scratch / "run.jvms", "--format", "json"}));
  EXPECT_EQ(replay.status, 0) << replay.err;
  EXPECT_GT(objects_of("pause", replay.out).back()["time_ns"], killed_ns - 2'000'000'000);
  EXPECT_THAT(replay.out, HasSubstr("recorder was killed"));

  // A gate judges it only up to a moment that it reaches.
  const Arguments gate{"diff", scratch / "run.jvms", scratch / "run.jvms", "--fail-above", "1%"};
  EXPECT_EQ(run(jvmscope(gate)).status, 1);
  EXPECT_EQ(run(jvmscope(gate + Arguments{"--to", "1.5s"})).status, 0);
  run(jvmscope({"record", scratch / "run.jvms", "--to", "1.5s", "-o", scratch / "part.jvms"}));
  EXPECT_EQ(run(jvmscope({"gc", scratch / "part.jvms", "--max-pause", "1m"})).status, 0);
}

TEST_F(Mishaps, AFullDiskIsSaidAndSpoilsNoFile) {
  run(jvmscope({"record", jvm->pid_text(), "-d", "0.2", "-o", scratch / "run.jvms"}));
  fs::create_directory(scratch / "disk");
  const std::string script = R"(mount -t tmpfs -o size=8k none "$0" && cd "$0" && file=$1 && shift &&
      echo old >"$file" && head -c 4096 /dev/zero >filler && "$@" -o "$file"; echo $? $(cat "$file") $(ls -A | wc -l))";
  const std::map<std::string, Arguments> views_by_file{
      {"top.csv", {"top", jvm->pid_text(), "-d", "0.1"}},
      {"gc.json", {"gc", jvm->pid_text(), "-d", "0.1"}},
      {"stacks.txt", {"stacks", jvm->pid_text()}},
      {"wall.pprof", {"profile", jvm->pid_text(), "-d", "0.2", "-e", "wall"}},
      {"alloc.txt", {"alloc", jvm->pid_text(), "--heap"}},
      {"report.html", {"report", scratch / "run.jvms"}},
      {"trace.pftrace", {"report", scratch / "run.jvms"}},
      {"new.jvms", {"record", jvm->pid_text()}},
  };
  for (const auto& [file, view] : views_by_file) {
    const Outcome outcome =
        run(Arguments{"unshare", "--mount", "sh", "-c", script, scratch / "disk", file} + jvmscope(view));
    EXPECT_EQ(outcome.out, "1 old 2\n") << file;
    EXPECT_THAT(outcome.err, HasSubstr(file + ": write failed: No space left on device"));
  }
}

TEST_F(Mishaps, ARecordingThatFillsItsDiskEndsAndOpens) {
  fs::create_directory(scratch / "disk");
  const std::string script =
      R"(mount -t tmpfs -o size=16k none "$0" && "$@" -o "$0/run.jvms"; echo $? && cp "$0/run.jvms" "$0/..")";
  const Outcome outcome = run(Arguments{"unshare", "--mount", "sh", "-c", script, scratch / "disk"} +
                              jvmscope({"record", jvm->pid_text(), "-i", "10ms"}));
  EXPECT_EQ(outcome.out, "1\n");
  EXPECT_THAT(outcome.err, HasSubstr("run.jvms: write failed: No space left on device"));
  named(objects_of("thread", run(jvmscope({"top", scratch / "run.jvms", "--format", "json"})).out), "main");
}

TEST_F(Mishaps, AClosedPipeEndsTheViewAndItsRecordingInGoodOrder) {
  const Outcome outcome = run(Arguments{"bash", "-o", "pipefail", "-c", R"("$@" | head -n 1)", "bash"} +
                              jvmscope({"top", jvm->pid_text(), "-i", "10ms", "--save", scratch / "run.jvms"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("Broken pipe"));
  const std::string replay = run(jvmscope({"top", scratch / "run.jvms", "--format", "json"})).out;
  EXPECT_THAT(objects_of("loss", replay), IsEmpty());
  named(objects_of("thread", replay), "main");
}

TEST_F(Mishaps, AReaderThatStallsCostsPausesWhichAreCounted) {
  Watch gc("gc", *jvm, {"--max-pause", "10s"});
  const size_t earlier = read_safepoint_log(scratch / "gc.log").size();
  jvm->ask("allocate 4000");  // Nothing reads jvmscope's output meanwhile.
  gc.await_out(R"("type":"loss")");
  expect_losses_to_be_counted(gc.interrupt(), earlier);
}

TEST_F(Mishaps, RingsThatOverflowAreCountedAndLeaveTheThreadsTimesRight) {
  Watch gc("gc", *jvm, {"--max-pause", "10s"});
  Watch top("top", *jvm);
  Watch profile("profile", *jvm, {"-i", "100us"});
  const size_t earlier = read_safepoint_log(scratch / "gc.log").size();
  for (const Watch* watch : {&gc, &top, &profile}) watch->signal(SIGSTOP);
  jvm->ask("allocate 4000");
  for (const Watch* watch : {&gc, &top, &profile}) watch->signal(SIGCONT);
  expect_losses_to_be_counted(gc.interrupt(), earlier);

  const Json main = named(objects_of("pool_summary", top.stop()), "main");
  EXPECT_NEAR(main["allocated_bytes"].get<double>() / (int64_t{4000} << 20), 1, 0.001);
  EXPECT_THAT(Json(objects_of("loss", profile.stop())).dump(), HasSubstr("samples of stacks"));
}

TEST_F(Mishaps, NoOutputFollowsALinkOfAnotherUser) {
  run(jvmscope({"record", jvm->pid_text(), "-d", "0.2", "-o", scratch / "run.jvms"}));
  const std::string precious = scratch.write("precious", "old");
  for (const auto& [link, target] : {std::pair("file", precious), {"folder", scratch.path()}}) {
    fs::create_symlink(target, scratch / link);
    ASSERT_EQ(lchown((scratch / link).c_str(), 65534, 65534), 0);
  }
  const std::string pid = jvm->pid_text();
  for (const std::string& path : {scratch / "file", scratch / "folder/precious"}) {
    for (const Arguments& view : std::vector<Arguments>{{"record", pid, "-d", "0.1", "-o"},
                                                        {"record", pid, "-d", "0.1", "--keep", "1s", "-o"},
                                                        {"top", pid, "-d", "0.1", "--save"},
                                                        {"gc", scratch / "run.jvms", "-o"},
                                                        {"profile", pid, "-d", "0.1", "-o"},
                                                        {"stacks", pid, "-o"},
                                                        {"alloc", pid, "--heap", "-o"},
                                                        {"report", scratch / "run.jvms", "--format", "html", "-o"},
                                                        {"ps", "-o"}}) {
      const Outcome outcome = run(jvmscope(view + Arguments{path}));
      EXPECT_EQ(outcome.status, 1) << view.front();
      EXPECT_THAT(outcome.err, HasSubstr("is a symbolic link that belongs to nobody"));
    }
  }
  EXPECT_EQ(read_file(precious), "old");
}

TEST_F(Mishaps, ADamagedRecordingIsReadPastTheDamage) {
  Child record(jvmscope({"record", jvm->pid_text(), "-o", scratch / "run.jvms"}));
  record.await_err("recording");
  pause_now_and_then();
  record.interrupt();
  const std::vector<Json> whole =
      objects_of("pause", run(jvmscope({"gc", scratch / "run.jvms", "--format", "json"})).out);

  std::string bytes = read_file(scratch / "run.jvms").value();
  const std::string frame_magic = "\x28\xB5\x2F\xFD";
  const size_t second_frame = bytes.find(frame_magic, bytes.find(frame_magic) + 1);
  bytes.replace(second_frame + 20, 100, 100, '\0');
  const std::string damaged = scratch.write("damaged.jvms", bytes);
  const std::string output = run(jvmscope({"gc", damaged, "--format", "json"})).out;
  const std::vector<Json> rest = objects_of("pause", output);
  ASSERT_FALSE(rest.empty());
  EXPECT_LT(rest.size(), whole.size());
  EXPECT_EQ(rest.front(), whole.front());
  EXPECT_EQ(rest.back(), whole.back());
  EXPECT_EQ(objects_of("gc_summary", output).at(0)["complete"], false);
  for (const char* view : {"top", "profile"})
    EXPECT_THAT(run(jvmscope({view, damaged})).out, HasSubstr("damaged or cut-off bytes"));

  bytes[16] = 99;
  EXPECT_THAT(run(jvmscope({"top", scratch.write("new.jvms", bytes)})).err, HasSubstr("has recording format 99"));
}

}  // namespace
}  // namespace jvmscope::tests
