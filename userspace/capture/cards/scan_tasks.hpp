// The card scan of one pause, from the probes at its ends or from G1's own count.
#pragma once

#include "bpf/abi/cards.h"
#include "userspace/capture/pause_lanes.hpp"

namespace jvmscope::capture {

class ScanTasks {
 public:
  void add(const card_scan_event& event);
  void add(const worker_times_event& counts);

  /// Adds them to a young collection. CardWatch has the rest of its CardScan.
  void write(const safepoint_event& safepoint, const PauseLanes::Identify& identify, records::Pause& pause) const;

 private:
  std::map<uint64_t, card_scan_event> open_;  // By serial.
  std::vector<std::pair<card_scan_event, card_scan_event>> finished_;
  std::optional<int64_t> scanned_cards_;
};

}  // namespace jvmscope::capture
