// Watches the card table of one JVM. Probes time the scans. A thread of its own does the rest, between pauses: it
// counts the dirty cards, and measures how fast this machine could sweep such a table.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "userspace/capture/cards/dirty_cards.hpp"
#include "userspace/capture/jvm_target.hpp"

namespace jvmscope::capture {

class CardWatch {
 public:
  /// Null for a JVM without a card table. `jvm` must be attached, and outlive the result.
  static std::unique_ptr<CardWatch> start(KernelSide& kernel, Pid pid, const JvmTarget& jvm);

  /// Takes every pause in turn, and gives a young one the rest of its CardScan.
  void complete(records::Pause& pause, int64_t end_ns);

  /// Ends the thread, and measures the limit if that is still owed.
  void finish(bool exited);

  /// The latest measurement, if it is new or is wanted `again`.
  std::optional<records::SweepLimit> take_limit(bool again);

 private:
  struct DirtyCount {
    int64_t time_ns = 0;
    DirtyCards cards;
    double eden_share = 0;
  };

  CardWatch(Pid pid, const JvmTarget& jvm, symbolizer::CardTable table)
      : pid_(pid), jvm_(jvm), table_(std::move(table)) {}

  uint32_t epoch() const { return *static_cast<const volatile uint32_t*>(&jvm_.context().epoch); }

  void work(const std::stop_token& stop);
  std::optional<DirtyCards> count_between_pauses() const;
  void ask_for_limit(int64_t table_bytes, int threads);
  void measure_limit(bool exited);

  Pid pid_;
  const JvmTarget& jvm_;
  symbolizer::CardTable table_;
  records::CardScan::Method method_ = records::CardScan::UNKNOWN_METHOD;
  std::unique_ptr<Probes> probes_;
  int64_t collected_ns_ = 0;
  records::SweepLimit last_asked_;
  std::vector<int> cpus_;  // The JVM's, as last seen.

  std::mutex mutex_;  // For the next four.
  std::deque<DirtyCount> counts_;
  std::optional<records::SweepLimit> owed_limit_;
  std::optional<records::SweepLimit> measured_limit_;
  bool limit_is_new_ = false;

  std::jthread thread_;
};

}  // namespace jvmscope::capture
