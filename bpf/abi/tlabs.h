// What the kernel side tells a census, through a ring of its own: which parts of eden the threads take.
#pragma once

#include <linux/types.h>

enum tlab_event_type {
  TLAB_TAKEN,       // `object` is its start, and `size` its size.
  TLAB_BYPASSED,    // One object was allocated outside any.
  TLAB_AT_REST,     // The JVM is about to end, and the thread that ends it is between allocations.
  TLAB_GIVEN_UP,    // The thread is leaving.
  TLAB_CYCLE_ENDS,  // A collection is about to empty eden. `object` and `size` say what may have been filled unseen.
  TLAB_MARKING,     // Only wakes user space.
};

struct tlab_event {
  __u16 type;
  __u16 jvm;
  __u32 slot;
  __u64 serial;
  __u64 cycle;
  __u64 thread;  // HotSpot's, and three of its fields.
  __s64 retired_bytes;
  __u64 tlab_start;
  __u64 tlab_top;
  __u64 object;
  __u64 size;
  __u64 klass;
};

// How far a full collection has come, if there has been one since the last cycle ended.
enum full_collection { FULL_NONE, FULL_MARKING, FULL_MOVING };

struct counted_jvm {
  // The number of the filling of eden, doubled, plus 1 once anything has been allocated in it. Collections with no
  // allocation between them count as one.
  __u64 filling;

  __u64 eden_top_address;  // 0 unless eden can fill unseen.
  __u64 eden_floor;        // Its top after the last collection, which can have left objects in it.
  __u32 collection_epoch;
  __u32 lost_events;
  __u8 full_collection;
  __u8 ready;  // Set last.
};
