// Turns the kernel side's account of a safepoint into a Pause, all but its threads.
#pragma once

#include "bpf/abi/jvm.h"
#include "symbolizer/hotspot.hpp"
#include "symbolizer/operations.hpp"
#include "userspace/records/gc.pb.h"

namespace jvmscope::capture {

class PauseDecoder {
 public:
  PauseDecoder(const symbolizer::Libjvm& libjvm, bool probes_pass_durations)
      : operations_(libjvm), probes_pass_durations_(probes_pass_durations) {}

  /// Tells the kernel side which words to copy. Until then, pauses have no heap sizes and no cause.
  void watch(const symbolizer::Hotspot& jvm, jvm_context& context);

  void decode(const safepoint_event& event, records::Pause& pause) const;

 private:
  /// The counters of one of the JVM's collectors: young, full, and the pauses of a concurrent cycle.
  struct CollectorCounters {
    symbolizer::Gauge invocations;
    symbolizer::Gauge time_ns;
  };

  class Words;

  std::string_view operation_name(const vm_operation& operation) const;
  void decode_collection(const safepoint_event& event, records::Pause& pause) const;
  void decode_occupancy(const Words& words, records::Occupancy& occupancy) const;

  symbolizer::OperationNames operations_;
  bool probes_pass_durations_;

  bool stops_the_world_ = false;  // No collection can end outside a safepoint.
  symbolizer::Heap heap_;
  symbolizer::Gauge last_promoted_;
  std::array<CollectorCounters, 3> collectors_;
  std::vector<symbolizer::Address> watched_;
};

}  // namespace jvmscope::capture
