#include "userspace/capture/microstates.hpp"

#include <algorithm>

#include "tests/support/property.hpp"

namespace jvmscope::capture {
namespace {

using namespace records;

/// Does to a slot what the scheduler programs do.
void enter(thread_slot& slot, uint8_t state, int64_t now_ns) {
  const uint64_t elapsed = now_ns - slot.since_ns;
  slot.state_ns[slot.state == STATE_THROTTLED ? uint8_t{STATE_RUNNABLE} : slot.state] += elapsed;
  if (slot.state == STATE_RUNNING) slot.cpu_time.total_ns += elapsed * 9 / 10;
  slot.state = state;
  slot.since_ns = now_ns;
}

TEST(Microstates, NeverFallAndAddUpToTheWallTimeHoweverTheyAreSampled) {
  EXPECT_PROPERTY([](const std::vector<std::tuple<uint16_t, uint8_t, bool>>& steps) {
    thread_slot slot{};
    MicrostateCounters counters;
    int64_t now_ns = 0;
    int64_t sampled_ns = 0;
    for (const auto& [length, state, samples] : steps) {
      now_ns += length + 1;
      if (!samples) {
        enter(slot, state % STATE_COUNT, now_ns);
        continue;
      }
      const StateTimes before = counters.totals();
      counters.update(slot, nullptr, JAVA, std::exchange(sampled_ns, now_ns), now_ns);
      RC_ASSERT(counters.totals().total() == now_ns);
      RC_ASSERT(std::ranges::equal(counters.totals(), before, std::greater_equal()));
    }
  });
}

TEST(Microstates, TimeOnAStolenCpuIsAWaitAndTicksSplitTheRest) {
  thread_slot slot{};
  enter(slot, STATE_SLEEP, 1000);
  slot.cpu_time.user_ns = 8;
  slot.cpu_time.system_ns = 4;
  MicrostateCounters counters;
  counters.update(slot, nullptr, JAVA, 0, 1500);
  EXPECT_EQ(counters.totals(), (StateTimes{{600, 300, 100, 0, 0, 0, 0, 500}}));
}

TEST(Microstates, ASleeperThatWakesIntoASafepointIsStoppedOnlyUntilItEnds) {
  thread_slot slot{};
  slot.state = STATE_SLEEP;
  slot.held_in = 3;
  jvm_context jvm{};
  jvm.epoch = 3;
  MicrostateCounters counters;
  counters.update(slot, &jvm, JAVA, 0, 100);
  EXPECT_EQ(counters.state(), SAFEPOINT);

  jvm.safepoint_ends_ns[1] = 150;
  jvm.epoch = 6;
  counters.update(slot, &jvm, JAVA, 100, 1000);
  EXPECT_EQ(counters.totals()[SAFEPOINT], 150);
  EXPECT_EQ(counters.totals()[SLEEP], 850);
}

}  // namespace
}  // namespace jvmscope::capture
