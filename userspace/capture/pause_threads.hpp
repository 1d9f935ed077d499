// Adds up what the JVM's own threads did during a safepoint, from their single state changes.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "userspace/capture/kernel_side.hpp"
#include "userspace/capture/microstates.hpp"
#include "userspace/records/gc.pb.h"

namespace jvmscope::capture {

class PauseThreads {
 public:
  using Identify = std::function<bool(SlotIndex, uint64_t serial, records::ThreadIdentity&)>;

  void add(const span_event& span);

  /// Adds the VM thread and the GC threads to `pause`, whose total must be set. Adds none if any span was lost.
  void finish(const safepoint_event& safepoint, const Identify& identify, records::Pause& pause);

 private:
  std::map<uint64_t, std::vector<span_event>> spans_;  // By serial.
  uint32_t epoch_ = 0;
};

/// The microstates of one thread from `begin_ns` to `end_ns`. Its last state lasts to the end.
StateTimes add_up_spans(std::span<const span_event> spans, int64_t begin_ns, int64_t end_ns);

}  // namespace jvmscope::capture
