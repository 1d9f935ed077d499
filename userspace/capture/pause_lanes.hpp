// Lays the single state changes of one safepoint out as a lane for each thread, and finds the straggler.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "bpf/abi/pause_events.h"
#include "userspace/records/gc.pb.h"

namespace jvmscope::capture {

class PauseLanes {
 public:
  /// Names the thread of an event. False if that cannot be done.
  using Identify = std::function<bool(const event_origin&, records::ThreadIdentity&)>;

  void add(const span_event& span);
  void add(const tenancy_event& tenancy) { tenancies_[tenancy.cpu].push_back(tenancy); }

  /// Why a thread has just blocked, which goes with its next span.
  void add(uint64_t serial, records::Block block);

  /// Adds the lanes to `pause`, whose times must be set. Returns the straggler's serial, or 0.
  uint64_t write(const safepoint_event& safepoint, const Identify& identify, records::Pause& pause);

 private:
  struct Step {
    span_event span;
    std::optional<uint32_t> block;
  };

  struct Thread {
    std::vector<Step> steps;
    std::optional<uint32_t> open_block;
  };

  using Tenancies = std::map<uint32_t, std::vector<tenancy_event>>;  // By CPU, in the order of their ends.

  class LaneWriter;

  /// When a Java thread that was holding the safepoint up ceased to.
  static std::optional<uint64_t> arrival_of(const Thread& thread, const safepoint_event& safepoint);

  std::map<uint64_t, Thread> threads_;  // By serial.
  std::vector<records::Block> blocks_;
  Tenancies tenancies_;
};

}  // namespace jvmscope::capture
