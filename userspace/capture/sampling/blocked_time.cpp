#include "userspace/capture/sampling/blocked_time.hpp"

#include <algorithm>

#include "userspace/capture/clock.hpp"

namespace jvmscope::capture {
namespace {

using namespace std::chrono_literals;
using records::Samples;

constexpr Duration search_period = 100ms;
constexpr Duration report_period = 1s;
constexpr Duration lowest_price = 250us;
constexpr Duration highest_price = 256ms;
constexpr Duration time_per_sample = 1ms;  // Of each CPU, at least.
constexpr Duration burst_gap = 10ms;
constexpr int64_t smallest_burst = 8;

}  // namespace

BlockedTime::BlockedTime(KernelSide& kernel, JvmIndex jvm, Observer& observer, SampleBatch& batch)
    : kernel_(kernel),
      jvm_(jvm),
      observer_(observer),
      batch_(batch),
      only_locks_(kernel.options().sampling.blocks == SamplingOptions::Blocks::locks),
      started_ns_(monotonic_ns()),
      searched_ns_(started_ns_),
      reported_ns_(started_ns_) {
  kernel.samples()->jvm(jvm).block_price_ns = lowest_price.count();
}

void BlockedTime::on_block(const stack_sample& sample) {
  ++recent_samples_;
  const auto time_ns = static_cast<int64_t>(sample.head.time_ns);
  blocks_.insert_or_assign(sample.head.serial, Block{observer_.observe(sample), sample.facts.lock, sample.facts.state,
                                                     time_ns, time_ns, static_cast<int64_t>(sample.facts.weight)});
}

void BlockedTime::on_resume(const sample_head& head) {
  auto block = blocks_.extract(head.serial);
  if (!block) return;
  account(block.mapped(), static_cast<int64_t>(head.time_ns));
  note_wake_up(block.mapped(), static_cast<int64_t>(head.time_ns));
}

void BlockedTime::account(Block& block, int64_t until_ns) {
  if (until_ns <= block.accounted_ns) return;
  const int64_t weight = (until_ns - std::exchange(block.accounted_ns, until_ns)) * block.scale;
  if (only_locks_ && (block.state != STATE_LOCK || block.seen.frames.empty())) return;
  batch_.add(only_locks_ ? Samples::LOCK : Samples::OFF_CPU, block.seen, until_ns,
             std::exchange(block.counted, true) ? 0 : block.scale, weight);
}

void BlockedTime::catch_up(int64_t now_ns, bool last) {
  if (last || Duration(now_ns - searched_ns_) >= search_period) {
    set_price(Duration(now_ns - std::exchange(searched_ns_, now_ns)));
    find_long_blocks(now_ns);
  }
  if (last || Duration(now_ns - reported_ns_) >= report_period) {
    reported_ns_ = now_ns;
    for (auto& [serial, block] : blocks_) account(block, now_ns);
  }
  std::erase_if(bursts_, [&](const auto& entry) {
    const bool over = last || Duration(now_ns - entry.second.last_ns) > burst_gap;
    if (over) close(entry.second);
    return over;
  });
}

void BlockedTime::renumber(const symbolizer::FrameTable& old_frames) {
  const auto carry_over = [&](Observation& seen) {
    for (symbolizer::FrameId& frame : seen.frames) frame = observer_.unwinder().frames().intern(old_frames[frame]);
  };
  for (auto& [serial, block] : blocks_) carry_over(block.seen);
  for (auto& [lock, burst] : bursts_) carry_over(burst.seen);
}

void BlockedTime::set_price(Duration elapsed) {
  static const int64_t cpus = sysconf(_SC_NPROCESSORS_ONLN);
  const int64_t allowed = elapsed * cpus / time_per_sample;
  const int64_t taken = std::exchange(recent_samples_, 0);
  __u32& shared = kernel_.samples()->jvm(jvm_).block_price_ns;
  const Duration price(shared);
  shared = std::clamp(taken > allowed       ? price * 2
                      : taken < allowed / 4 ? price / 2
                                            : price,
                      lowest_price, highest_price)
               .count();
}

void BlockedTime::find_long_blocks(int64_t now_ns) {
  // These threads have exited, and the ends of their blocks were lost to a full ring.
  for (auto& [serial, block] : blocks_) ++block.searches_missed;
  std::erase_if(blocks_, [](const auto& entry) { return entry.second.searches_missed > 2; });

  for (SlotIndex index = 0; index < kernel_.slots_used(); ++index) {
    const thread_slot slot = kernel_.read_slot(index);
    const auto since_ns = static_cast<int64_t>(slot.since_ns);
    if (slot.jvm != jvm_ || slot.vacant != 0) continue;
    auto known = blocks_.find(slot.serial);
    if (known != blocks_.end()) known->second.searches_missed = 0;
    const bool settled = now_ns - since_ns >= LONG_BLOCK_NS;
    // The end of this block was lost to a full ring.
    const bool outdated = known != blocks_.end() && settled && slot.state != STATE_RUNNABLE &&
                          slot.state != STATE_THROTTLED && since_ns > known->second.began_ns;
    if (outdated) blocks_.erase(std::exchange(known, blocks_.end()));
    if (!settled || slot.state <= STATE_THROTTLED) continue;

    if (known != blocks_.end()) {
      Block& block = known->second;
      if (block.scale > 1) account(block, now_ns);
      block.scale = 1;
      block.state = slot.state;
    } else if (!only_locks_ || slot.state == STATE_LOCK || slot.state == STATE_WAIT) {
      auto observed = observer_.observe_blocked(index, slot);
      if (!observed || kernel_.read_slot(index).sequence != slot.sequence) continue;
      // Up to now, the blocks that were chosen have stood for this one. Nothing stands for one that is older than they.
      const bool older = since_ns < started_ns_;
      blocks_.emplace(slot.serial, Block{std::move(observed->first), observed->second, slot.state, since_ns,
                                         older ? started_ns_ : now_ns, 1, !older});
    }
  }
}

void BlockedTime::note_wake_up(const Block& block, int64_t time_ns) {
  if (block.lock == 0 || block.state != STATE_WAIT) return;
  const auto [entry, is_new] = bursts_.try_emplace(block.lock);
  Burst& burst = entry->second;
  if (is_new || Duration(time_ns - burst.last_ns) > burst_gap) {
    close(burst);
    burst = {block.seen, time_ns, time_ns, 1};
  } else if (block.began_ns < burst.first_ns) {
    burst.last_ns = time_ns;
    ++burst.waiters;
  }
}

void BlockedTime::close(const Burst& burst) {
  if (burst.waiters >= smallest_burst) batch_.add(Samples::WAKE_UP, burst.seen, burst.last_ns, 1, burst.waiters);
}

}  // namespace jvmscope::capture
