// Which parts of eden are handed on to be counted, given what a thread is seen and heard to do.
#include <gmock/gmock.h>

#include "userspace/capture/census/eden_gaps.hpp"
#include "userspace/capture/census/thread_ledger.hpp"

namespace jvmscope::capture {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Part = std::tuple<uint64_t, uint64_t, bool>;  // Its bounds, and whether it ends in a filler.

class Census : public testing::Test {
 protected:
  static TlabLook look(int64_t retired, uint64_t start, uint64_t top, bool resting, Cycle cycle = 0) {
    return {{retired, {start}, {top}, {start == 0 ? 0 : start + 1000}, resting}, cycle, 0};
  }

  static tlab_event event(tlab_event_type type, int64_t retired, uint64_t object) {
    tlab_event made{};
    made.type = type;
    made.retired_bytes = retired;
    made.object = object;
    return made;
  }

  std::vector<Part> taken() { return std::exchange(parts_, {}); }

  ThreadLedger ledger{1};
  ThreadLedger::Take take = [this](const EdenPart& part) {
    parts_.emplace_back(part.stretch.start.value, part.stretch.end.value, part.stretch.ends_in_filler);
  };

 private:
  std::vector<Part> parts_;
};

TEST_F(Census, WaitsForARunningThreadToGoOnBeforeItTrustsItsLastObject) {
  ledger.open({1000}, {2000}, 0, 0);
  ledger.settle(look(0, 1000, 1100, false), take);
  ledger.settle(look(0, 1000, 1100, false), take);
  EXPECT_THAT(taken(), IsEmpty());
  ledger.settle(look(0, 1000, 1300, false), take);
  ledger.settle(look(0, 1000, 1400, true), take);
  ledger.close_before(900, take);
  EXPECT_THAT(taken(), ElementsAre(Part(1000, 1100, false), Part(1100, 1400, false), Part(1400, 2000, true)));
}

TEST_F(Census, DoesNotTakeATlabForRetiredBeforeItsThreadHasNotedIt) {
  ledger.open({1000}, {2000}, 0, 500);
  ledger.settle(look(500, 0, 0, false), take);
  EXPECT_THAT(taken(), IsEmpty());
  EXPECT_TRUE(ledger.has_open_tlab());
}

TEST_F(Census, TellsATlabFromOneAtTheSameAddressAfterACollection) {
  ledger.open({1000}, {2000}, 0, 0);
  ledger.settle(look(300, 1000, 1800, true, 1), take);
  EXPECT_THAT(taken(), ElementsAre(Part(1000, 2000, true)));
}

TEST_F(Census, CountsWhatLiesBetweenItsStartAndItsStop) {
  ledger.start_at(look(5000, 1000, 1200, true));
  ledger.stop_at(look(7000, 4000, 4100, true));
  EXPECT_FALSE(ledger.counts(event(TLAB_TAKEN, 5000, 1000)));
  EXPECT_FALSE(ledger.counts(event(TLAB_BYPASSED, 5000, 9000)));
  EXPECT_TRUE(ledger.counts(event(TLAB_TAKEN, 5900, 3000)));
  EXPECT_TRUE(ledger.counts(event(TLAB_TAKEN, 7000, 4000)));
  EXPECT_FALSE(ledger.counts(event(TLAB_BYPASSED, 7016, 9000)));
  EXPECT_EQ(ledger.allocated_bytes(), 1900);
}

TEST_F(Census, SweepsWhatNobodyClaimedAndNoticesAClaimThatCameLate) {
  EdenGaps gaps(16);
  gaps.add_range(3, {100}, {1000}, false, 0);
  EXPECT_TRUE(gaps.claim(3, {300}, {400}));
  EXPECT_FALSE(gaps.claim(3, {300}, {400}));
  EXPECT_TRUE(gaps.claim(2, {500}, {600}));
  gaps.sweep(0, take);
  EXPECT_THAT(taken(), IsEmpty());
  gaps.sweep(1'000'000'000, take);
  EXPECT_THAT(taken(), ElementsAre(Part(100, 300, false), Part(400, 1000, false)));
  EXPECT_FALSE(gaps.was_hasty());
  EXPECT_FALSE(gaps.claim(3, {500}, {600}));
  EXPECT_TRUE(gaps.was_hasty());
}

TEST_F(Census, WaitsLongerForTheObjectThatACollectionAllocated) {
  EdenGaps gaps(16);
  gaps.add_range(1, {100}, {200}, false, 0);
  gaps.expect_late_claim();
  gaps.add_range(1, {200}, {300}, false, 0);
  gaps.sweep(100'000'000, take);
  EXPECT_THAT(taken(), ElementsAre(Part(200, 300, false)));
  EXPECT_TRUE(gaps.claim(1, {100}, {124}));
  gaps.sweep(200'000'000, take);
  EXPECT_THAT(taken(), ElementsAre(Part(124, 200, false)));
}

}  // namespace
}  // namespace jvmscope::capture
