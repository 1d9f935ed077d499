// The threads of one process. A sample costs in proportion to the threads that ran, not to those that exist.
#pragma once

#include <map>
#include <set>

#include "userspace/capture/java_thread.hpp"
#include "userspace/capture/jvm_target.hpp"
#include "userspace/capture/microstates.hpp"

namespace jvmscope::capture {

class ThreadTracker {
 public:
  explicit ThreadTracker(KernelSide& kernel) : kernel_(kernel) {}

  /// From now on the threads are read as this JVM's. It must outlive the tracker.
  void set_jvm(JvmTarget& jvm);

  void on_change(SlotIndex index, uint64_t serial) { make_due(serial).index = index; }
  void on_java_exit(const java_exit_event& event);
  void on_exit(const thread_slot& slot);

  /// A sample takes two steps, with the events drained between them: an exit is announced before its slot is reused.
  void read_slots(bool complete);
  void write_sample(int64_t now_ns, bool process_exited, records::ThreadSample& sample);

  /// False if the thread is gone and was never seen.
  bool identify(SlotIndex index, uint64_t serial, records::ThreadIdentity& identity);

  /// Null unless that thread has been sampled.
  const std::string* name_of(int32_t tid) const;

 private:
  struct Thread {
    thread_slot slot{};
    SlotIndex index = 0;
    JavaThread java;
    MicrostateCounters counters;
    bool due = false;
    bool exited = false;
    bool vacated = false;  // Its slot has another tenant, or none.

    // As last reported.
    uint32_t sequence = 0;
    std::optional<int64_t> allocated_bytes;
    std::optional<std::pair<std::string, records::ThreadKind>> identity;
  };

  Thread& make_due(uint64_t serial);
  void revisit_idle_threads(size_t count);
  void refresh(Thread& thread);
  void write_thread(Thread& thread, int64_t now_ns, records::ThreadSample& sample);

  KernelSide& kernel_;
  JvmTarget* jvm_ = nullptr;
  std::map<uint64_t, Thread> threads_;   // By serial.
  std::map<int32_t, uint64_t> serials_;  // By tid, of those that have been sampled.
  std::vector<uint64_t> due_;
  // Reported as exited in the last sample. Their events were lost, or are yet to come.
  std::set<uint64_t> unannounced_;
  uint64_t last_revisited_ = 0;
  bool complete_ = false;
  bool revisit_all_ = false;
  int64_t previous_sample_ns_ = 0;
};

}  // namespace jvmscope::capture
