// Counts what one running JVM allocates. Its probes say which TLABs the threads take, a look at each thread says how
// far it has come, and the objects are walked before eden is reused.
#pragma once

#include "symbolizer/stacks/reclamation.hpp"
#include "userspace/capture/census/eden_gaps.hpp"
#include "userspace/capture/census/thread_ledger.hpp"
#include "userspace/capture/jvm_target.hpp"

namespace jvmscope::capture {

/// Not safe for two threads at once.
class JvmCensus {
 public:
  /// Fails, and says why, for a JVM that cannot be counted. The arguments must outlive the result.
  static Result<std::unique_ptr<JvmCensus>> create(KernelSide& kernel, const JvmTarget& jvm, counted_jvm& shared);

  JvmCensus(const JvmCensus&) = delete;
  JvmCensus& operator=(const JvmCensus&) = delete;
  ~JvmCensus();

  /// Call it once the probes are attached. A `launched` JVM is counted from its birth, if it has not collected yet.
  Result<> start(bool launched);

  /// A round takes three steps: look at the threads, add the events, and advance. So a thread is never believed if it
  /// had left the JVM, and freed its memory, by the time of the look.
  void look();
  void add(const tlab_event& event);

  /// Returns whether there was anything to do.
  bool advance();

  /// Otherwise the probes announce every part of it.
  bool walks_all_of_eden() const { return tlabs_.refilled_inline(); }

  bool has_backlog() const { return reader_.has_backlog(); }

  /// Nothing after this counts. It takes some more rounds to finish what came before.
  void stop();
  bool is_done() const { return gaps_.is_done() && reader_.is_done(); }
  bool adds_up() const { return tallies_.counted_bytes() >= expected_bytes_; }

  /// What was counted since the last call.
  records::Census take_record();

 private:
  struct Thread {
    ThreadLedger ledger;
    SlotIndex slot = 0;
    symbolizer::Address address{};  // Null once it has left the JVM.
    std::optional<uint32_t> looked_sequence{};
    std::optional<TlabLook> look{};
    int64_t reported_bytes = 0;
    bool resting = false;  // At the last look.
  };

  JvmCensus(KernelSide& kernel, const JvmTarget& jvm, counted_jvm& shared, symbolizer::Spaces spaces,
            symbolizer::Tlabs tlabs, std::unique_ptr<symbolizer::ObjectWalker> walker);

  void find_threads(const std::function<bool(symbolizer::Address)>& is_java);
  Result<TlabLook> steady_look(symbolizer::Address thread);
  Result<> extend_gaps();
  void end_gaps(const tlab_event& event);
  bool has_gaps(Cycle cycle) const { return tlabs_.refilled_inline() || (from_birth_ && cycle == 0); }
  bool claim(Cycle cycle, symbolizer::Address start, symbolizer::Address end);
  void adopt_tlab(Thread& thread, const TlabLook& look);
  void add_allocation(Thread& thread, const tlab_event& event);
  void allow_for_double_counts(records::Census& census);
  void report_counter(uint64_t serial, Thread& thread);

  KernelSide& kernel_;
  const JvmTarget& jvm_;
  counted_jvm& shared_;
  symbolizer::Spaces spaces_;
  symbolizer::Tlabs tlabs_;
  std::unique_ptr<symbolizer::ObjectWalker> walker_;
  symbolizer::Reclamation reclamation_;
  EdenClock clock_;
  Tallies tallies_;
  EdenReader reader_;
  EdenGaps gaps_;
  ThreadLedger::Take take_;

  std::map<uint64_t, Thread> threads_;  // By serial.
  int64_t expected_bytes_ = 0;
  bool from_birth_ = false;
  bool started_ = false;
  bool stopped_ = false;
  bool busy_ = false;
  bool counted_doubtful_ = false;

  // How much of eden has gone to `gaps_`. Null is none of this cycle.
  Cycle gaps_cycle_ = 0;
  symbolizer::Address gaps_top_;
  int64_t all_heard_ns_ = 0;  // Until when every thread has had the chance to say what it took.
  int64_t last_heard_ns_ = 0;
  bool gaps_begun_ = false;
  bool gaps_begun_late_ = false;
};

}  // namespace jvmscope::capture
