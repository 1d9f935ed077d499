// Turns the kernel side's account of a safepoint into the figures of a Pause: its times, its kind and its heap.
#pragma once

#include "bpf/abi/jvm.h"
#include "symbolizer/gc_counters.hpp"
#include "symbolizer/operations.hpp"
#include "symbolizer/probe_points.hpp"
#include "userspace/records/gc.pb.h"

namespace jvmscope::capture {

template <size_t Size>
std::string_view text_of(const char (&bytes)[Size]) {
  return {bytes, strnlen(bytes, Size)};
}

class PauseDecoder {
 public:
  PauseDecoder(const symbolizer::Libjvm& libjvm, const symbolizer::ProbePoints& points)
      : operations_(libjvm),
        counted_(points.tier == symbolizer::Tier::counters),
        pass_durations_(points.pass_durations) {}

  /// Tells the kernel side which words to copy. Until then, pauses have no heap sizes and no cause. Returns false if
  /// the JVM has neither probes nor counters, so that there will be no pauses at all.
  bool watch(const symbolizer::Hotspot& jvm, const symbolizer::Memory& memory, jvm_context& context);

  void decode(const safepoint_event& event, records::Pause& pause);

  /// Without probes, safepoints that follow each other very closely are seen as one. How many have gone that way.
  int64_t take_merged_count() { return std::exchange(merged_, 0); }

 private:
  class Change;

  void decode_times(const safepoint_event& event, records::Pause& pause) const;
  void decode_counted_times(const Change& change, records::Pause& pause);
  void decode_collection(const safepoint_event& event, const Change& change, records::Pause& pause) const;
  void decode_occupancy(const symbolizer::Memory& words, records::Occupancy& occupancy) const;
  std::string_view operation_name(const vm_operation& operation) const;

  symbolizer::OperationNames operations_;
  bool counted_;
  bool pass_durations_;

  bool stops_the_world_ = false;   // No collection can end outside a safepoint.
  bool sizes_are_prompt_ = false;  // They are up to date as soon as a collection is over.
  symbolizer::Heap heap_;
  symbolizer::GcCounters counters_;
  std::vector<symbolizer::Address> watched_;

  // Without probes, the words after one safepoint are all that is known of the time before the next.
  watched_words previous_{};
  int64_t unreported_ = 0;
  int64_t merged_ = 0;
};

}  // namespace jvmscope::capture
