// The account of one thread: the TLABs that it has open, how much of each has been handed on to be counted, and what
// its own counter says that it has allocated. Its events, and looks at it from outside, can come in either order.
#pragma once

#include "symbolizer/census/tlabs.hpp"
#include "userspace/capture/census/eden_reader.hpp"

namespace jvmscope::capture {

/// A thread's TLAB at one moment.
struct TlabLook {
  symbolizer::TlabState state;
  Cycle cycle = 0;
  int64_t time_ns = 0;
};

class ThreadLedger {
 public:
  using Take = std::function<void(const EdenPart&)>;

  explicit ThreadLedger(uint64_t serial) : serial_(serial) {}

  /// Nothing before this counts. Without it, everything does.
  void start_at(const TlabLook& look);

  /// Nothing after this counts.
  void stop_at(const TlabLook& look) { last_ = look; }
  const std::optional<TlabLook>& last() const { return last_; }

  /// Whether an allocation lies between the two.
  bool counts(const tlab_event& event) const;

  /// The TLAB was taken when the thread's counter stood at `retired_bytes`, or lower.
  void open(symbolizer::Address start, symbolizer::Address end, Cycle cycle, int64_t retired_bytes);

  /// Hands on the rest of each TLAB that was taken before the counter came to this.
  void close_before(int64_t retired_bytes, const Take& take);

  /// Hands on what the look shows to be complete.
  void settle(const TlabLook& look, const Take& take);

  /// The thread has not run since it was last looked at, and it is now this cycle.
  void idle(Cycle cycle);

  /// Its counter is final. If it joins the JVM again, that has a new one.
  void leave(const TlabLook& look, const Take& take);

  void note_counter(int64_t bytes) { told_bytes_ = bytes; }
  int64_t allocated_bytes() const;

  bool has_open_tlab() const { return !open_.empty(); }

  /// Whether the last look left nothing for later.
  bool is_settled() const;

 private:
  struct Tlab {
    symbolizer::Address start;
    symbolizer::Address end;
    Cycle cycle;
    int64_t retired_bytes;
    symbolizer::Address handed_on;  // Up to here.

    symbolizer::Address seen_top;  // And since when.
    int64_t seen_ns = 0;

    // What the thread had allocated, if all of it was handed on. Should that be its counter later, only a filler is
    // left.
    std::optional<int64_t> settled_bytes{};
  };

  void hand_on(Tlab& tlab, symbolizer::Address top, const Take& take) const;
  void close(const Tlab& tlab, int64_t retired_bytes, const Take& take) const;

  uint64_t serial_;
  std::vector<Tlab> open_;
  std::optional<symbolizer::TlabState> first_;
  std::optional<TlabLook> last_;
  int64_t told_bytes_ = 0;  // By its last event, and by the last look.
  int64_t seen_bytes_ = 0;
  int64_t earlier_bytes_ = 0;
};

}  // namespace jvmscope::capture
