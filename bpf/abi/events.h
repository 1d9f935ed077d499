// The events that the kernel side sends through its ring buffer. Each starts with its type.
#pragma once

#include "bpf/abi/threads.h"

enum event_type {
  EVENT_THREAD_EXIT,
  EVENT_JAVA_EXIT,
  // Those of pause_events.h.
  EVENT_SAFEPOINT,
  EVENT_SPAN,
  EVENT_TENANCY,
  EVENT_BLOCK,
  EVENT_PHASE,
  EVENT_WORKER_TIMES,
  EVENT_STALL,
  // Those of cards.h and counters.h.
  EVENT_CARD_SCAN,
  EVENT_COUNTERS,
  EVENT_LAST_COUNTERS,
};

// What the kernel side counts when it has to give up.
enum loss_type {
  LOSS_THREAD_SLOTS,
  LOSS_THREAD_EXITS,
  LOSS_JAVA_EXITS,
  LOSS_JAVA_STATES,
  LOSS_PAUSE_DETAILS,
  LOSS_SAFEPOINTS,
  LOSS_CONCURRENT_EVENTS,
  LOSS_SAMPLES,
  LOSS_COUNT,
};

enum { MAX_EXIT_NAME_BYTES = 2048 };

// The last word on a thread, whose slot is free for another from now on.
struct thread_exit_event {
  __u32 type;
  __u8 slot[sizeof(struct thread_slot)];  // Bytes, since the ring buffer cannot keep a slot's alignment.
};

// A thread is leaving the JVM. It may have lived for less than an interval, so this is the only chance to name it.
struct java_exit_event {
  __u32 type;
  __u32 slot;
  __u64 serial;
  __s64 allocated_bytes;
  __s32 pid;
  __u16 name_size;
  __u8 has_name;
  __u8 utf16;
  __u8 newborn;                    // As in its slot.
  __u8 killed;                     // It ends with its JVM, and is never taken off the list of threads.
  char name[MAX_EXIT_NAME_BYTES];  // Only `name_size` bytes are sent.
};
