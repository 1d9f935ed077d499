// Walks the parts of eden that are waiting to be counted, and counts a part only if it was intact until the walk's end.
#pragma once

#include <deque>

#include "userspace/capture/census/eden_clock.hpp"
#include "userspace/capture/census/tallies.hpp"

namespace jvmscope::capture {

/// Objects that are all complete.
struct EdenPart {
  symbolizer::Stretch stretch;
  Cycle cycle;
  uint64_t serial;  // Of the thread that allocated them.
};

class EdenReader {
 public:
  /// The arguments must outlive this.
  EdenReader(symbolizer::ObjectWalker& walker, const EdenClock& clock, Tallies& tallies, uint32_t alignment)
      : walker_(walker), clock_(clock), tallies_(tallies), alignment_(alignment) {}

  void add(const EdenPart& part);

  /// An object that was allocated outside any TLAB needs no walk.
  void add_object(const tlab_event& event);

  /// Works for about this long.
  void work(Duration budget);

  bool has_backlog() const { return !parts_.empty(); }
  bool is_done() const { return parts_.empty() && retries_.empty() && arrays_.empty(); }

  /// Whether any part was given up.
  bool has_missed() const { return missed_; }

 private:
  struct Waiting {
    EdenPart part;
    int64_t due_ns = 0;
    int failures = 0;
  };

  /// One whose length is yet to be read, since in JDK 8 its header is written after the probe.
  struct Array {
    tlab_event event;
    Tallies::ClassId id;
    int64_t due_ns;
  };

  void read(Waiting waiting, int64_t now_ns);
  void read_lengths(int64_t now_ns);

  symbolizer::ObjectWalker& walker_;
  const EdenClock& clock_;
  Tallies& tallies_;
  uint32_t alignment_;
  std::deque<Waiting> parts_;
  std::vector<Waiting> retries_;
  std::deque<Array> arrays_;
  bool missed_ = false;
};

}  // namespace jvmscope::capture
