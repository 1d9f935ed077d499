// The views on a real server under load, as they are used in chasing its latency.
#include <gmock/gmock.h>

#include <regex>
#include <set>

#include "tests/support/real_programs.hpp"
#include "tests/support/safepoint_log.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

using testing::HasSubstr;

std::set<std::string> workers_in(const std::string& text) {
  const std::regex worker(R"(http-nio-127\.0\.0\.1-auto-1-exec-\d+)");
  return {std::sregex_token_iterator(text.begin(), text.end(), worker), std::sregex_token_iterator()};
}

TEST(TomcatUnderWrk, IsRecordedAsItsLogAndJstackSeeIt) {
  REQUIRE_ROOT();
  const Scratch scratch;
  Tomcat tomcat(safepoint_log_flags(default_jdk, scratch / "gc.log") + Arguments{"-Xmn16m"});
  const std::string pid = tomcat.jvm().pid_text();
  const auto logged_collections = [&] {
    return std::ranges::count_if(read_safepoint_log(scratch / "gc.log"),
                                 [](const LoggedSafepoint& safepoint) { return safepoint.gc_ns.has_value(); });
  };

  Child record(jvmscope({"record", pid, "-o", scratch / "run.jvms"}));
  record.await_err("recording");
  const auto earlier = logged_collections();
  for (int second = 0; second < 3; ++second) tomcat.work();
  const auto collections = logged_collections() - earlier;
  ASSERT_EQ(record.interrupt().status, 0);
  const auto replay = [&](const Arguments& view) {
    return run(jvmscope(view + Arguments{scratch / "run.jvms", "--format", "json"})).out;
  };

  const std::string pauses = replay({"gc"});
  EXPECT_THAT(objects_of("loss", pauses), testing::IsEmpty());
  ASSERT_GT(collections, 2);
  // A concurrent cycle can have its two pauses while the load has ended, or not yet begun.
  EXPECT_NEAR(objects_of("gc_summary", pauses).at(0).at("pauses").get<double>(), static_cast<double>(collections), 2);

  const std::set<std::string> workers = workers_in(run({default_jdk.home() / "bin/jstack", pid}).out);
  ASSERT_GE(workers.size(), 10);
  EXPECT_EQ(workers_in(replay({"top"})), workers);
  EXPECT_EQ(workers_in(run(jvmscope({"stacks", pid})).out), workers);

  const std::string profile = replay({"profile"});
  const Json summary = objects_of("profile_summary", profile).at(0);
  EXPECT_LT(summary.at("broken").get<double>(), 0.05 * summary.at("count").get<double>());
  EXPECT_THAT(profile, HasSubstr("org.apache.coyote.http11.Http11Processor.service(Http11Processor.java:"));
  EXPECT_THAT(replay({"alloc"}), HasSubstr("RequestInfoExample.doGet(RequestInfoExample.java:"));
}

TEST(TomcatUnderWrk, HasNoMassWakeUpsForItsPoolWakesOneThreadForEachRequest) {
  REQUIRE_ROOT();
  Tomcat tomcat;
  Watch locks("profile", tomcat.jvm(), {"-e", "lock"});
  tomcat.work();
  const std::string output = locks.stop();
  EXPECT_THAT(objects_of("lock", output), testing::Not(testing::IsEmpty()));
  EXPECT_THAT(objects_of("finding", output), testing::IsEmpty());
}

}  // namespace
}  // namespace jvmscope::tests
