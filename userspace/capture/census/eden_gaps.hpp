// The parts of eden that no probe has announced: what a launched JVM allocated before it could be read, and what JDK
// 8's interpreter and first compiler take for themselves. They are what is left when everything known is taken away.
#pragma once

#include "userspace/capture/census/eden_reader.hpp"

namespace jvmscope::capture {

class EdenGaps {
 public:
  /// No filler in a gap is smaller than `least_filler`.
  explicit EdenGaps(uint64_t least_filler) : least_filler_(least_filler) {}

  /// This has been handed out. It is looked at a little later, when whoever took it has had time to say so.
  void add_range(Cycle cycle, symbolizer::Address start, symbolizer::Address end, bool ends_in_filler, int64_t now_ns);

  /// The range that was just added is the first after a collection. That allocates for the thread which asked for it,
  /// and the thread says so only once it has had a CPU again.
  void expect_late_claim();

  /// A collection has stopped every thread, so one more look at them tells all that there is to know.
  void hurry(int64_t now_ns);

  /// Takes a TLAB or an object out of the gaps. False if it is accounted for already.
  bool claim(Cycle cycle, symbolizer::Address start, symbolizer::Address end);

  /// Hands on the gaps in the ranges that are due.
  void sweep(int64_t now_ns, const std::function<void(const EdenPart&)>& take);

  bool is_done() const { return ranges_.empty(); }

  /// Whether something was claimed after it had been taken for a gap, and so perhaps walked before it was written.
  bool was_hasty() const { return hasty_; }

 private:
  struct Range {
    EdenPart part;
    int64_t due_ns;
    int64_t patient_until_ns = 0;  // Unless its start is claimed before.
  };

  struct Known {
    symbolizer::Address end;
    bool swept;
  };

  using Place = std::pair<Cycle, symbolizer::Address>;
  using Map = std::map<Place, Known>;

  /// The first that ends after this address, in this cycle or a later one.
  Map::iterator first_from(Cycle cycle, symbolizer::Address address);

  uint64_t least_filler_;
  std::deque<Range> ranges_;
  Map known_;
  bool hasty_ = false;
};

}  // namespace jvmscope::capture
