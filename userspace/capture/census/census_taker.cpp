#include "userspace/capture/census/census_taker.hpp"

#include <bpf/libbpf.h>
#include <poll.h>

#include "bpf/abi/jvm.h"
#include "bpf/abi/samples.h"
#include "bpf/skeletons/jvmscope.skel.h"
#include "userspace/capture/census/jvm_census.hpp"

namespace jvmscope::capture {
namespace {

using namespace std::chrono_literals;

constexpr Duration backlog_wait = 20us;  // Long enough for the other thread to get the lock.
constexpr Duration busy_wait = 2ms;
constexpr Duration idle_wait = 10ms;
constexpr size_t events_per_round = 1 << 18;  // More than the ring holds.

}  // namespace

void CensusTaker::select_programs(jvmscope_bpf& skeleton, bool wanted) {
  const auto& all = skeleton.progs;
  for (bpf_program* program :
       {all.at_tlab_taken, all.at_tlab_bypassed, all.at_jvm_ending, all.at_tlab_given_up, all.on_tlab_owner_killed,
        all.at_evacuation, all.at_heap_made_parsable, all.at_eden_emptied, all.at_full_collection_phase}) {
    bpf_program__set_autoload(program, wanted);
  }
  bpf_map__set_autocreate(skeleton.maps.tlab_events, wanted);
}

Result<std::unique_ptr<CensusTaker>> CensusTaker::start(KernelSide& kernel, jvmscope_bpf& skeleton) {
  std::unique_ptr<CensusTaker> taker(new CensusTaker(kernel, skeleton));
  const auto deliver = [](void* context, void* bytes, size_t) {
    auto& self = *static_cast<CensusTaker*>(context);
    const auto& event = *static_cast<const tlab_event*>(bytes);
    if (const auto found = self.censuses_.find(event.jvm); found != self.censuses_.end()) found->second->add(event);
    return --self.events_to_drain_ == 0 ? -EAGAIN : 0;
  };
  taker->ring_ = ring_buffer__new(bpf_map__fd(skeleton.maps.tlab_events), deliver, taker.get(), nullptr);
  if (taker->ring_ == nullptr) return fail_errno("cannot map the ring buffer for TLABs");
  taker->thread_ = std::jthread(std::bind_front(&CensusTaker::run, taker.get()));
  return taker;
}

CensusTaker::~CensusTaker() {
  thread_ = {};
  ring_buffer__free(ring_);
}

void CensusTaker::run(const std::stop_token& stop) {
  for (Duration wait = idle_wait; !stop.stop_requested();) {
    // While events keep coming the ring stays readable, so a backlog does not wait for it.
    pollfd ring{wait == backlog_wait ? -1 : ring_buffer__epoll_fd(ring_), POLLIN, 0};
    const timespec timeout{0, wait.count()};
    ppoll(&ring, 1, &timeout, nullptr);
    const std::scoped_lock lock(mutex_);
    wait = take_round();
  }
}

Duration CensusTaker::take_round() {
  for (const auto& [index, census] : censuses_) census->look();
  events_to_drain_ = events_per_round;
  ring_buffer__consume(ring_);
  Duration wait = idle_wait;
  for (const auto& [index, census] : censuses_) {
    if (census->advance()) wait = std::min(wait, census->has_backlog() ? backlog_wait : busy_wait);
  }
  return wait;
}

Result<std::unique_ptr<CensusTaker::Count>> CensusTaker::count(Pid pid, const JvmTarget& jvm) {
  std::unique_ptr<Count> count(new Count(*this, jvm.index()));
  count->census_ = TRY(JvmCensus::create(kernel_, jvm, kernel_.jvm(jvm.index()).counted));
  const symbolizer::ElfFile& libjvm = jvm.libjvm().elf();
  const auto sites =
      TRY(symbolizer::find_census_points(libjvm, jvm.hotspot()->collector(), count->census_->walks_all_of_eden()));
  count->probes_ = TRY(Probes::attach(skeleton_, pid, libjvm, sites));

  const std::scoped_lock lock(mutex_);
  TRY(count->census_->start(launched_));
  censuses_[jvm.index()] = count->census_.get();
  return count;
}

CensusTaker::Count::Count(CensusTaker& taker, uint16_t index) : taker_(taker), index_(index) {}

CensusTaker::Count::~Count() {
  const std::scoped_lock lock(taker_.mutex_);
  taker_.censuses_.erase(index_);
}

records::Census CensusTaker::Count::take_record() {
  const std::scoped_lock lock(taker_.mutex_);
  return census_->take_record();
}

records::Census CensusTaker::Count::finish() {
  // An object is in its thread's counter while it is still being cleared, and is reported only after that.
  constexpr Duration patience = 100ms;
  constexpr Duration longest = 5s;
  const std::scoped_lock lock(taker_.mutex_);
  taker_.take_round();
  census_->stop();
  const auto stopped = std::chrono::steady_clock::now();
  for (Duration wait = busy_wait, elapsed{}; elapsed < longest; elapsed = std::chrono::steady_clock::now() - stopped) {
    std::this_thread::sleep_for(std::min(wait, busy_wait));
    wait = taker_.take_round();
    if (census_->is_done() && (census_->adds_up() || elapsed > patience)) break;
  }
  taker_.censuses_.erase(index_);
  return census_->take_record();
}

}  // namespace jvmscope::capture
