// Accounts for the time that one JVM's threads spend off their CPUs.
//
// The kernel side sends a stack for every block of a thread that blocks seldom, and for one in so many of a thread that
// blocks often. A block that lasts is found here whether it was chosen or not, and counts for itself from then on. So
// long waits are exact, short ones are estimated without bias, and an idle thread is unwound only once.
#pragma once

#include "userspace/capture/sampling/observer.hpp"

namespace jvmscope::capture {

class BlockedTime {
 public:
  /// The arguments must outlive this.
  BlockedTime(KernelSide& kernel, JvmIndex jvm, Observer& observer, SampleBatch& batch);

  void on_block(const stack_sample& sample);
  void on_resume(const sample_head& head);

  /// Everything up to `now_ns` must have been drained. With `last`, the blocks in progress are accounted for at once.
  void catch_up(int64_t now_ns, bool last);

  /// Carries the stacks of the blocks in progress over from a table that the observer has given up.
  void renumber(const symbolizer::FrameTable& old_frames);

 private:
  struct Block {
    Observation seen;
    uint64_t lock;
    uint32_t state;
    int64_t began_ns;
    int64_t accounted_ns;
    int64_t scale;
    bool counted = false;
    int searches_missed = 0;
  };

  /// Threads that were all waiting for one object, and went on one after the other.
  struct Burst {
    Observation seen;
    int64_t first_ns;
    int64_t last_ns;
    int64_t waiters;
  };

  void account(Block& block, int64_t until_ns);
  void set_price(Duration elapsed);
  void find_long_blocks(int64_t now_ns);
  void note_wake_up(const Block& block, int64_t time_ns);
  void close(const Burst& burst);

  KernelSide& kernel_;
  JvmIndex jvm_;
  Observer& observer_;
  SampleBatch& batch_;
  bool only_locks_;

  std::unordered_map<uint64_t, Block> blocks_;  // By serial.
  std::unordered_map<uint64_t, Burst> bursts_;  // By lock.
  int64_t recent_samples_ = 0;
  int64_t started_ns_;
  int64_t searched_ns_;
  int64_t reported_ns_;
};

}  // namespace jvmscope::capture
