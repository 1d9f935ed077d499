// The events that time a card scan.
#pragma once

#include "bpf/abi/pause_events.h"

// A thread begins or ends its share of the table.
struct card_scan_event {
  struct event_origin origin;
  __u64 ends;
  __u64 time_ns;
  __u64 ran_ns;  // Its time on a CPU so far.
};
