// Every view on JVMs as they are really deployed: in containers, upgraded in place, embedded, locked down.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <fstream>

#include "tests/support/configurations.hpp"
#include "tests/support/every_view.hpp"
#include "tests/support/linked_jdk.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

const Arguments small_heap{"-Xms128m", "-Xmx128m", "-Xmn32m", "-XX:+UseParallelGC"};
const Arguments system_libraries{"--ro-bind",
                                 "/usr/lib/x86_64-linux-gnu",
                                 "/lib/x86_64-linux-gnu",
                                 "--ro-bind",
                                 "/usr/lib/x86_64-linux-gnu",
                                 "/lib64",
                                 "--proc",
                                 "/proc"};

class Deployments : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  static void expect_to_work(const Arguments& command, const Arguments& program = jvmscope({})) {
    Child jvm(command);
    jvm.await_out("ready\n");
    expect_every_view_to_work(jvm, innermost(jvm.pid()), program);
  }

  /// jvmscope as a user who has only these capabilities.
  Arguments with_capabilities(const std::string& capabilities) {
    // A copy, since the build may lie where others cannot look.
    chmod(scratch.path().c_str(), 0755);
    fs::copy(jvmscope({}).front(), scratch / "jvmscope", fs::copy_options::skip_existing);
    return as_nobody + Arguments{"--inh-caps", capabilities, "--ambient-caps", capabilities, scratch / "jvmscope"};
  }

  Scratch scratch;
};

/// A JVM of another user, with clocks and ids of its own, and a read-only root that has nothing but a JDK. Its
/// libjvm.so is a copy that exists only in there.
Arguments in_container(const Jdk& jdk, const std::string& libjvm, const Arguments& more = {}) {
  const Arguments plain = jdk.java({}, {});
  return Arguments{"sh", "-c", R"(exec 8<"$0" 9<"$1" && shift && exec "$@")", plain.back(), libjvm} +
         Arguments{"unshare", "--time", "--monotonic=1000000", "--boottime=2000000", "--kill-child"} + as_nobody +
         Arguments{"bwrap", "--unshare-all", "--as-pid-1", "--uid", "1234", "--ro-bind", jdk.home(), "/runtime"} +
         system_libraries + more +
         Arguments{"--ro-bind-data", "8", "/app.jar", "--ro-bind-data", "9", "/runtime/lib/server/libjvm.so"} +
         Arguments{"--remount-ro", "/", "/runtime/bin/java", "-cp", "/app.jar"} + small_heap + Arguments{"Churn"};
}

const Arguments debians_settings{"--ro-bind", "/etc/java-17-openjdk", "/etc/java-17-openjdk"};

TEST_F(Deployments, InAContainerOfEveryNamespace) {
  Child jvm(in_container(default_jdk, default_jdk.home() / "lib/server/libjvm.so", debians_settings));
  jvm.await_out("ready\n");
  const fs::path inside = fmt::format("/proc/{}", number(innermost(jvm.pid())));
  for (const char* kind : {"ns/pid", "ns/mnt", "ns/user", "ns/time"}) {
    ASSERT_NE(fs::read_symlink(inside / kind), fs::read_symlink(fs::path("/proc/self") / kind));
  }
  ASSERT_FALSE(fs::exists(inside / "root/tmp"));
  expect_every_view_to_work(jvm, innermost(jvm.pid()));
}

TEST_F(Deployments, NoPathOfAContainerLeadsOutOfItsRoot) {
  const std::string libjvm = scratch / "libjvm.so";
  const std::string symbols = scratch / "symbols";
  run({"objcopy", "--only-keep-debug", default_jdk.home() / "lib/server/libjvm.so", symbols});
  run({"objcopy", "--strip-all", "--remove-section=.note.stapsdt", "--remove-section=.gnu_debuglink",
       default_jdk.home() / "lib/server/libjvm.so", libjvm});
  run({"objcopy", "--add-gnu-debuglink=" + symbols, libjvm});
  chmod(scratch.path().c_str(), 0755);

  const auto tier_with = [&](const Arguments& mounts) {
    Child jvm(in_container(default_jdk, libjvm, debians_settings + mounts));
    jvm.await_out("ready\n");
    const std::string pid = std::to_string(number(innermost(jvm.pid())));
    return objects_of("jvm", run(jvmscope({"gc", pid, "-d", "10ms", "--format", "json"})).out).at(0)["tier"];
  };
  const std::string place = "/usr/lib/debug/runtime/lib/server/symbols";
  EXPECT_EQ(tier_with({"--ro-bind", symbols, place}), "symbols");
  for (const std::string& way_out : {symbols, "../../../../../../../../.." + symbols, "/proc/self/root" + symbols}) {
    EXPECT_EQ(tier_with({"--symlink", way_out, place}), "counters") << way_out;
  }
}

TEST_F(Deployments, FromAContainerThatSharesOnlyTheHostsPids) {
  expect_to_work(
      default_jdk.java(small_heap, {"Churn"}),
      Arguments{"bwrap", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--die-with-parent"} + system_libraries +
          Arguments{"--ro-bind", "/sys", "/sys", "--ro-bind", jvmscope({}).front(), "/jvmscope", "/jvmscope"});
}

TEST_F(Deployments, FromATimeNamespaceIsRefusedAndNotMistimed) {
  Child jvm(default_jdk.java({}, {"Churn"}));
  jvm.await_out("ready\n");
  const Outcome outcome = run(Arguments{"unshare", "--time", "--monotonic=1000", "--kill-child"} +
                              jvmscope({"top", jvm.pid_text(), "-d", "0.1"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("time namespace"));
}

TEST_F(Deployments, WithItsLibraryDeletedOrReplacedByAnUpgrade) {
  REQUIRE_JDK(Jdk{21});
  const LinkedJdk jdk;
  Child jvm(jdk.java(small_heap, {"Churn"}));
  jvm.await_out("ready\n");
  fs::remove(jdk.libjvm());
  expect_every_view_to_work(jvm, jvm.pid());
  fs::copy(canonical(Jdk{21}.home() / "bin/java").parent_path() / "../lib/server/libjvm.so", jdk.libjvm());
  expect_every_view_to_work(jvm, jvm.pid());

  // Who may not open the old file must not take the new one for it.
  const Outcome outcome = run(with_capabilities("+sys_ptrace,+dac_read_search") + Arguments{"stacks", jvm.pid_text()});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("CAP_CHECKPOINT_RESTORE"));
}

TEST_F(Deployments, AsAJlinkImage) {
  const Outcome linked = run({default_jdk.home() / "bin/jlink", "--add-modules", "java.base", "--no-header-files",
                              "--output", scratch / "image"});
  ASSERT_EQ(linked.status, 0) << linked.out;
  Arguments command = default_jdk.java(small_heap, {"Churn"});
  command.front() = scratch / "image/bin/java";
  expect_to_work(command);
}

TEST_F(Deployments, EmbeddedInAnotherProgram) {
  expect_to_work({native_target("embedder"), default_jdk.home() / "lib/server/libjvm.so",
                  default_jdk.java({}, {}).back(), "Churn"});
}

TEST_F(Deployments, BesideAnotherJvmOfTheSameLibraryWhichIsWatchedToo) {
  Child other(default_jdk.java({"-XX:+UseSerialGC"}, {"Churn"}));
  other.await_out("ready\n");
  Watch others_pauses("gc", other);
  other.send("gc");
  // Its threads' allocations and its safepoints would spoil the other's counts, were they to leak into them.
  Child restless(default_jdk.java(small_heap, {"HeapFaults", "allocate=100000", "pace=100", "collect=20"}));
  expect_to_work(default_jdk.java(small_heap, {"Churn"}));
  EXPECT_EQ(objects_of("gc_summary", others_pauses.stop()).at(0)["pauses"], 1);
}

TEST_F(Deployments, UnderASeccompFilterThatKills) {
  expect_to_work(Arguments{native_target("under_seccomp")} + default_jdk.java(small_heap, {"Churn"}));
}

TEST_F(Deployments, BesideAnAgentThatRetransformsItsClasses) {
  const std::string manifest = scratch.write("manifest", "Premain-Class: Meddler\nCan-Retransform-Classes: true\n");
  ASSERT_EQ(run({default_jdk.home() / "bin/jar", "cfm", scratch / "agent.jar", manifest}).status, 0);
  expect_to_work(default_jdk.java(small_heap + Arguments{"-javaagent:" + scratch / "agent.jar"}, {"Churn"}));
}

TEST_F(Deployments, WithCapabilitiesInPlaceOfRoot) {
  Child jvm(default_jdk.java(small_heap, {"Churn"}));
  jvm.await_out("ready\n");
  const auto detail = [&](const std::string& capabilities, const std::string& check) {
    const Outcome doctor = run(with_capabilities(capabilities) + Arguments{"doctor", "--format", "json"});
    return named(objects_of("check", doctor.out), check)["detail"].get<std::string>();
  };
  EXPECT_THAT(detail("-all", "privileges"),
              AllOf(HasSubstr("CAP_BPF"), HasSubstr("CAP_PERFMON"), HasSubstr("CAP_SYS_PTRACE")));
  EXPECT_THAT(detail("+bpf,+perfmon", "privileges"), AllOf(HasSubstr("CAP_SYS_PTRACE"), Not(HasSubstr("CAP_BPF"))));
  std::string all = "+bpf,+perfmon,+sys_ptrace";
  EXPECT_THAT(detail(all, "further privileges"),
              AllOf(HasSubstr("CAP_DAC_READ_SEARCH"), HasSubstr("CAP_CHECKPOINT_RESTORE"), HasSubstr("CAP_SYSLOG")));

  all += ",+dac_read_search,+checkpoint_restore,+syslog";
  // Debian's kernels have a level above the usual ones, at which perf events are for CAP_SYS_ADMIN alone.
  if (std::stoi(read_file("/proc/sys/kernel/perf_event_paranoid").value()) > 2) {
    EXPECT_THAT(detail(all, "perf events"), HasSubstr("CAP_SYS_ADMIN"));
    all += ",+sys_admin";
  }
  expect_every_view_to_work(jvm, jvm.pid(), with_capabilities(all));
  const Outcome launched = run(with_capabilities(all) + Arguments{"top", "--", "grep", "CapEff", "/proc/self/status"});
  EXPECT_THAT(launched.out, HasSubstr("CapEff:\t0000000000000000"));
}

/// What `top` says of its limits, once it has been seen to show the states of a thread under the kernel's name.
std::string limitation_of(Child& jvm, const std::string& thread, const std::vector<std::string>& states) {
  jvm.await_out("ready\n");
  Watch top("top", jvm, {"-i", "100ms"});
  const Json seen = named(top.next_interval(), thread);
  EXPECT_GT(share_of(seen, states), 0.9);
  EXPECT_TRUE(seen["allocated_bytes"].is_null());
  for (const char* view : {"profile", "alloc", "cards", "numa", "doctor", "stacks"}) {
    const bool lasts = view != std::string("doctor") && view != std::string("stacks");
    const Outcome outcome =
        run(jvmscope(Arguments{view, jvm.pid_text()} + (lasts ? Arguments{"-d", "0.1"} : Arguments{})));
    EXPECT_LE(outcome.status, 1) << view;
    EXPECT_THAT(outcome.out + outcome.err, testing::ContainsRegex("HotSpot|VMStructs have no")) << view;
  }
  EXPECT_EQ(jvm.ask("gc"), "done");
  return objects_of("jvm", top.stop()).at(0)["limitation"];
}

TEST_F(Deployments, NotHotSpotHasWhatTheKernelKnows) {
  Child jvm({native_target("embedder"), native_target("libjvm.so"), "", ""});
  EXPECT_THAT(limitation_of(jvm, "foreign-spinner", {"user", "system", "runqueue"}),
              AllOf(HasSubstr("only what the kernel knows"), HasSubstr("it is not HotSpot")));
}

TEST_F(Deployments, NotHotSpotIsShownFromItsFirstSecond) {
  Child jvm({native_target("embedder"), native_target("libjvm.so"), "", ""});
  jvm.await_out("ready\n");
  EXPECT_THAT(run(jvmscope({"top", jvm.pid_text(), "-d", "0.1"})).out, HasSubstr("foreign-spinner"));
}

TEST_F(Deployments, AReleaseThatHasRenamedAFieldHasWhatTheKernelKnows) {
  const LinkedJdk jdk;
  std::string library = read_file(jdk.libjvm()).value();
  const std::string_view field("_threadObj\0", 11);
  for (size_t at = 0; (at = library.find(field, at)) != std::string::npos;) library[at + 1] = 'T';
  std::ofstream(jdk.libjvm()) << library;
  Child jvm(jdk.java({}, {"Churn"}));
  EXPECT_THAT(limitation_of(jvm, "Reference Handl", {"wait"}),
              AllOf(HasSubstr("only what the kernel knows"), HasSubstr("JavaThread::_threadObj")));
}

class DeploymentFlags : public Deployments, public testing::WithParamInterface<Configuration> {};

INSTANTIATE_TEST_SUITE_P(
    With, DeploymentFlags,
    testing::ValuesIn(std::vector<Configuration>{
        {"NoAttachNoSignalsNoSharedCounters",
         {8},
         {"-XX:+DisableAttachMechanism", "-Xrs", "-XX:+PerfDisableSharedMem"}},
        {"NoCounters", {11}, {"-XX:-UsePerfData"}},
        {"InterpreterAndSharedClasses", {17}, {"-Xint", "-Xshare:on"}},
        {"WidePointersAndNoSharedClasses",
         {21},
         {"-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers", "-Xshare:off"}},
        {"CompactHeaders", {25}, {"-XX:+UseCompactObjectHeaders"}},
        {"FlightRecorder", {17}, {"-XX:StartFlightRecording=settings=profile,disk=false", "-Xlog:jfr+startup=off"}},
    }),
    Configured::name_of);

TEST_P(DeploymentFlags, EveryViewWorks) {
  REQUIRE_JDK(GetParam().jdk);
  expect_to_work(GetParam().jdk.java(small_heap + GetParam().flags, {"Churn"}));
}

}  // namespace
}  // namespace jvmscope::tests
