// Reads the TLAB of a thread: the piece of eden in which it allocates by raising a pointer.
#pragma once

#include "symbolizer/hotspot.hpp"

namespace jvmscope::symbolizer {

struct TlabState {
  int64_t retired_bytes = 0;  // Its earlier TLABs, and what it allocated outside any.

  // All null if it has none. `end` includes what is kept back for a filler.
  Address start;
  Address top;
  Address end;

  /// The thread is blocked or in native code. Otherwise the last object below `top` may have no header yet.
  bool resting = false;

  /// As ThreadMXBean counts them.
  int64_t allocated_bytes() const { return retired_bytes + (top - start); }
};

/// A thread's statistics, which start afresh at each collection.
struct TlabHistory {
  bool has_allocated = false;
  int64_t earlier_bytes = 0;  // What it had allocated by then. Most releases leave out the TLAB that it had open.
  int64_t tlab_bytes = 0;     // The size that it asks for.
  int64_t fillers = 0;
  int64_t filler_bytes = 0;
};

class Tlabs {
 public:
  /// `memory` must outlive the result.
  static Result<Tlabs> create(const Memory& memory, const Hotspot& jvm);

  /// A thread that is changing its TLAB can be caught half way.
  Result<TlabState> read(Address thread) const;

  /// Tries a few times for a moment at which it is not.
  Result<TlabState> read_steady(Address thread) const;

  Result<TlabHistory> history(Address thread) const;

  /// No filler at the end of a TLAB is smaller.
  uint64_t reserve() const { return reserve_; }

  /// Whether code that takes memory from eden without calling the runtime exists, as it does in JDK 8.
  bool refilled_inline() const { return refilled_inline_; }

 private:
  explicit Tlabs(const Memory& memory) : memory_(&memory) {}

  Result<std::pair<TlabState, int32_t>> read_with_state(Address thread) const;

  const Memory* memory_;
  ThreadLayout thread_{};
  uint32_t end_ = 0;
  uint32_t earlier_bytes_ = 0;
  uint32_t desired_size_ = 0;
  uint32_t refills_ = 0;
  uint32_t bypasses_ = 0;
  std::vector<uint32_t> wastes_;
  uint32_t extent_ = 0;  // Of the fields that `read` needs.
  int32_t in_vm_state_ = 0;
  uint64_t reserve_ = 0;
  bool refilled_inline_ = false;
};

}  // namespace jvmscope::symbolizer
