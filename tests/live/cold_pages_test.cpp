// JVMs whose files are not all mapped, as after the page cache has shrunk. A BPF program cannot take a page fault.
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "symbolizer/mappings.hpp"
#include "tests/support/jdk.hpp"
#include "tests/support/watch.hpp"
#include "userspace/host/process.hpp"

namespace jvmscope::tests {
namespace {

void page_out(const Child& jvm, std::string_view file_ending) {
  const Descriptor process = host::open_pidfd(jvm.pid()).value();
  const auto mappings = symbolizer::read_mappings(jvm.pid()).value();
  for (const symbolizer::Mapping& mapping : mappings) {
    if (!mapping.path.ends_with(file_ending)) continue;
    const iovec pages{reinterpret_cast<void*>(mapping.start.value), static_cast<size_t>(mapping.end - mapping.start)};
    ASSERT_GT(process_madvise(process.get(), &pages, 1, MADV_PAGEOUT, 0), 0);
  }
}

TEST(ColdPages, ALockIsOneThoughTheNameOfItsClassIsNotMapped) {
  REQUIRE_ROOT();
  Child jvm(default_jdk.java({"-Xint", "-Xshare:on", "-XX:+UnlockDiagnosticVMOptions", "-XX:ArchiveRelocationMode=0"},
                             {"States"}));
  jvm.await_out("ready\n");
  jvm.ask("plant lock first");
  Watch top("top", jvm, {"-i", "300ms"});
  page_out(jvm, ".jsa");
  jvm.ask("plant lock second");
  EXPECT_GE(share_of(named(top.next_interval(), "second"), {"lock"}), 0.9);
}

TEST(ColdPages, PhasesHaveTheNamesThatAJvmWithoutALogNeverReads) {
  REQUIRE_ROOT();
  for (const Jdk& jdk : all_jdks) {
    REQUIRE_JDK(jdk);
    Child jvm(jdk.java({"-XX:+UseG1GC"}, {"Churn", "gc"}));
    jvm.await_out("ready\n");
    page_out(jvm, "libjvm.so");
    Watch gc("gc", jvm);
    jvm.ask("gc");
    const auto is_full = [](const Json& pause) { return pause["name"] == "Full"; };
    const std::vector<Json> pauses = objects_of("pause", gc.stop());
    const auto full = std::ranges::find_if(pauses, is_full);
    ASSERT_NE(full, pauses.end()) << jdk;
    EXPECT_GE(full->at("phases").size(), 4) << jdk;
    for (const Json& phase : full->at("phases")) EXPECT_NE(phase["name"], "") << jdk;
  }
}

}  // namespace
}  // namespace jvmscope::tests
