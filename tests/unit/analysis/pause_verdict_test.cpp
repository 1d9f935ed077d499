// Accounts and verdicts of pauses that no test can plant.
#include "userspace/analysis/pause_verdict.hpp"

#include <gmock/gmock.h>

#include "tests/support/property.hpp"
#include "userspace/view/verdict_text.hpp"

namespace jvmscope::analysis {
namespace {

using namespace records;
using Lane = std::vector<std::pair<Stretch::Activity, int>>;

constexpr int64_t ms = 1'000'000;

/// A GC pause of 100 ms. The first lane is the VM thread's. Whoever waits for a CPU waits behind `holder_tid`.
Record pause_of(const std::vector<Lane>& lanes, int holder_tid = 99) {
  Record record;
  record.mutable_process()->set_pid(1);
  Pause& pause = *record.mutable_pause();
  pause.set_total_ns(100 * ms);
  pause.mutable_collection();
  pause.add_holders()->set_tid(holder_tid);
  pause.mutable_holders(0)->set_pid(holder_tid == 99 ? 99 : 1);
  pause.add_blocks();
  for (const Lane& lane : lanes) {
    PauseThread& thread = *pause.add_threads();
    thread.mutable_identity()->set_tid(pause.threads_size());
    thread.mutable_identity()->set_kind(pause.threads_size() == 1 ? VM : GC);
    thread.mutable_identity()->set_name("GC Thread#" + std::to_string(pause.threads_size()));
    for (const auto& [activity, length] : lane) {
      Stretch& stretch = *thread.add_stretches();
      stretch.set_activity(activity);
      stretch.set_ns(length * ms);
      stretch.set_detail(0);
    }
  }
  return record;
}

Verdict verdict_of(const Record& record) {
  return explain(record, {}).value().verdict;
}

TEST(PauseAccount, AddsUpToThePauseWhateverTheLanesSay) {
  EXPECT_PROPERTY([](const std::vector<std::vector<std::pair<uint8_t, int8_t>>>& raw, int8_t reach, int8_t waking) {
    std::vector<Lane> lanes(raw.size() + 1);
    for (size_t i = 0; i < raw.size(); ++i) {
      for (const auto& [activity, length] : raw[i])
        lanes[i].emplace_back(static_cast<Stretch::Activity>(activity % 11), length);
    }
    Record record = pause_of(lanes);
    record.mutable_pause()->set_reach_ns(reach * ms);
    record.mutable_pause()->set_waking_ns(waking * ms);
    const PauseAccount account = account_for(record, {}).value();
    int64_t total_ns = 0;
    for (const auto& part : account.ns) {
      for (const int64_t ns : part) {
        RC_ASSERT(ns >= 0);
        total_ns += ns;
      }
    }
    RC_ASSERT(total_ns == 100 * ms);
  });
}

TEST(PauseAccount, ShowsAnIdleWorkerAsImbalance) {
  const auto account = account_for(pause_of({{{Stretch::RUNNING, 20}, {Stretch::IDLE, 80}},
                                             {{Stretch::IDLE, 20}, {Stretch::RUNNING, 80}},
                                             {{Stretch::IDLE, 20}, {Stretch::RUNNING, 20}, {Stretch::NAPPING, 60}}}),
                                   {})
                           .value();
  EXPECT_EQ(account.total(PauseAccount::serial), 20 * ms);
  EXPECT_EQ(account.ns[PauseAccount::parallel][PauseAccount::running], 80 * ms);
  EXPECT_DOUBLE_EQ(*account.efficiency, 0.625);
  EXPECT_DOUBLE_EQ(*account.imbalance, 1.6);
}

TEST(PauseVerdict, WaitingBehindAFellowWorkerIsWorkAndBehindAStrangerIsNot) {
  const std::vector<Lane> lanes{{{Stretch::IDLE, 100}}, {{Stretch::RUNNING, 100}}, {{Stretch::RUNQUEUE, 100}}};
  EXPECT_EQ(verdict_of(pause_of(lanes, 2)), Verdict::gc_work);
  EXPECT_EQ(verdict_of(pause_of(lanes)), Verdict::cpu_starved);
}

TEST(PauseVerdict, AWorkerThatWaitsWhileTheVmThreadRunsHoldsNothingUp) {
  EXPECT_EQ(verdict_of(pause_of({{{Stretch::RUNNING, 100}}, {{Stretch::RUNQUEUE, 100}}})), Verdict::gc_work);
}

TEST(PauseVerdict, WaitingBehindThreadsThatWereAlreadyWokenIsNotTheOperationsWork) {
  Record record = pause_of({{{Stretch::RUNNING, 5}, {Stretch::RUNQUEUE, 95}}}, 7);
  record.mutable_pause()->clear_collection();
  record.mutable_pause()->set_operation("ThreadDump");
  record.mutable_pause()->set_waking_ns(95 * ms);
  const view::VerdictText text = view::put_in_words(record, {}, explain(record, {}).value());
  EXPECT_THAT(text.evidence, testing::StartsWith("ThreadDump took 5.00 ms; then the VM thread waited 95.0 ms"));
  EXPECT_EQ(text.advice, "");
}

TEST(PauseVerdict, NamesTheThreadsOfOneRivalOnce) {
  Record record = pause_of({{{Stretch::RUNQUEUE, 40}, {Stretch::RUNQUEUE, 60}}});
  Pause& pause = *record.mutable_pause();
  pause.mutable_holders(0)->set_process("node");
  pause.mutable_holders(0)->set_thread("node");
  (*pause.add_holders() = pause.holders(0)).set_tid(100);
  pause.mutable_threads(0)->mutable_stretches(1)->set_detail(1);
  EXPECT_THAT(view::put_in_words(record, {}, explain(record, {}).value()).evidence,
              testing::HasSubstr("held by node (pid 99) for 100.0 ms;"));
}

TEST(PauseVerdict, StealTimeIsStarvation) {
  EXPECT_EQ(verdict_of(pause_of({{{Stretch::RUNNING, 20}, {Stretch::STOLEN, 80}}})), Verdict::cpu_starved);
}

TEST(PauseVerdict, AWriteFaultThatWaitsForTheFilesystemIsIo) {
  Record record = pause_of({{{Stretch::RUNNING, 20}, {Stretch::FAULTING, 80}}});
  EXPECT_EQ(verdict_of(record), Verdict::page_faults);
  record.mutable_pause()->mutable_blocks(0)->add_kernel_stack("ext4_page_mkwrite");
  EXPECT_EQ(verdict_of(record), Verdict::blocked_io);
}

TEST(PauseVerdict, AProcessThatWasStoppedWasNotBlockedInIo) {
  Record record = pause_of({{{Stretch::RUNNING, 20}, {Stretch::BLOCKED, 80}}});
  record.mutable_pause()->mutable_blocks(0)->add_kernel_stack("do_signal_stop");
  EXPECT_EQ(verdict_of(record), Verdict::unexplained);
}

TEST(PauseVerdict, TimeInTheKernelIsNotFaultsWithoutTheFaultsToShowForIt) {
  Record record = pause_of({{{Stretch::RUNNING, 100}}});
  PauseThread& thread = *record.mutable_pause()->mutable_threads(0);
  thread.set_ticked_system_ns(100 * ms);
  thread.set_minor_faults(20);
  EXPECT_EQ(verdict_of(record), Verdict::gc_work);
  thread.set_minor_faults(50'000);
  EXPECT_EQ(verdict_of(record), Verdict::page_faults);
}

TEST(PauseVerdict, IsUnexplainedWhenCausesTieOrNoThreadWasSeenToDoAnything) {
  EXPECT_EQ(verdict_of(pause_of({{{Stretch::THROTTLED, 45}, {Stretch::BLOCKED, 45}, {Stretch::RUNNING, 10}}})),
            Verdict::unexplained);
  EXPECT_EQ(verdict_of(pause_of({{{Stretch::RUNNING, 10}, {Stretch::IDLE, 90}}})), Verdict::unexplained);
  EXPECT_FALSE(explain(pause_of({}), {}));
}

}  // namespace
}  // namespace jvmscope::analysis
