#include "userspace/view/report.hpp"

#include <gmock/gmock.h>

namespace jvmscope::view {
namespace {

using testing::ElementsAre;
using testing::Field;

constexpr int64_t millisecond = 1'000'000;

/// A minute in which one thread runs for 100 ms of each second, and in which there is a young pause in each.
struct Minute {
  Minute(int64_t locked_ms, int64_t paused_ms) {
    records::Record record;
    record.mutable_process()->set_pid(7);
    record.mutable_description()->mutable_jvm()->set_tier(records::Jvm::USDT);
    history.add(record);
    for (int64_t second = 0; second <= 60; ++second) {
      record.set_time_ns(second * 1000 * millisecond);
      record.mutable_pause()->set_total_ns(paused_ms * millisecond);
      record.mutable_pause()->mutable_collection()->set_scope(records::Collection::YOUNG);
      if (second > 0) history.add(record);
      record.mutable_threads()->set_baseline(second == 0);
      records::Thread& thread = *record.mutable_threads()->add_threads();
      thread.mutable_identity()->set_name("exec-1");
      thread.mutable_identity()->set_kind(records::JAVA);
      thread.mutable_states_ns()->Resize(records::Microstate_ARRAYSIZE, 0);
      thread.set_states_ns(records::USER, second * 100 * millisecond);
      thread.set_states_ns(records::LOCK, second * locked_ms * millisecond);
      thread.set_states_ns(records::WAIT, second * (900 - locked_ms) * millisecond);
      history.add(record);
    }
    history.finish(1);
    report = jvm_report(history);
  }

  analysis::JvmHistory history{true};
  JvmReport report;
};

auto is(const char* id) {
  return Field(&Finding::id, id);
}

TEST(ReportFindings, AHealthyRunHasNone) {
  EXPECT_THAT(Minute(20, 5).report.findings, testing::IsEmpty());
}

TEST(ReportFindings, GoByTheTimeThatTheyCost) {
  const Minute locked(700, 150);
  ASSERT_THAT(locked.report.findings, ElementsAre(is("lock_contention"), is("gc_overhead")));
  EXPECT_THAT(locked.report.findings[0].evidence, testing::HasSubstr("42.00 s in all, or 0.7 threads"));
  EXPECT_THAT(Minute(150, 400).report.findings, ElementsAre(is("gc_overhead"), is("lock_contention")));
}

TEST(ReportFindings, AComparisonNamesOnlyWhatGotWorse) {
  const Minute before(20, 150);
  const Minute after(700, 150);
  EXPECT_THAT(compare(before.report, after.report).findings, ElementsAre(is("more_lock_time"), is("lock_contention")));
  EXPECT_THAT(compare(after.report, before.report).findings, testing::IsEmpty());
}

}  // namespace
}  // namespace jvmscope::view
