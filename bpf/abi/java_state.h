// Why a Java thread is blocked in a futex. The scheduler program asks as the thread blocks, and user space asks for the
// threads that blocked before it started, so this is compiled as both C and C++.
//
// The includer defines `read_target`. A read that fails gives 0 here and sets `failed`, which voids the answer.
#pragma once

#include "bpf/abi/java_layout.h"
#include "bpf/abi/threads.h"

#define JAVA_INLINE static inline __attribute__((always_inline, unused))

struct java_reader {
  const struct java_layout* layout;
  const void* target;  // For `read_target`.
  int failed;
};

// Returns 0 on success.
JAVA_INLINE long read_target(const void* target, void* buffer, __u32 size, __u64 address);

// What was learnt when the thread last blocked. Each read of user memory costs about as much as the rest of the
// scheduler program, so addresses are kept for as long as objects cannot move.
struct java_memo {
  __u64 thread;  // The JavaThread. The rest is valid only while this is not 0.
  __u64 object;
  __u64 status_address;
  __u64 blocker;
  __u64 park_futex;  // Where it waits when it parks, and for nothing else.
  __u64 lock_klass;  // The classes of the last blockers of each kind.
  __u64 wait_klass;
  __u32 blocker_state;
};

// The values of Thread.threadStatus, which JVMTI specifies. They are compared whole, since under ZGC the word may have
// been read from where its object no longer is.
enum {
  STATUS_SLEEPING = 0xE1,
  STATUS_IN_OBJECT_WAIT = 0x191,
  STATUS_IN_TIMED_OBJECT_WAIT = 0x1A1,
  STATUS_PARKED = 0x291,
  STATUS_PARKED_TIMED = 0x2A1,
  STATUS_BLOCKED_ON_MONITOR = 0x401,
};

JAVA_INLINE __u64 java_read(struct java_reader* in, __u64 address, __u32 size) {
  __u64 value = 0;
  if (read_target(in->target, &value, size, address) == 0) return value;
  in->failed = 1;
  return 0;
}

JAVA_INLINE __u64 java_current_copy(struct java_reader* in, __u64 object) {
  if (!in->layout->forwarding_headers || !object) return object;
  const __u64 header = java_read(in, object, 8);
  return (header & 3) == 3 && header != 3 ? header - 3 : object;
}

JAVA_INLINE __u64 java_root(struct java_reader* in, __u64 slot) {
  __u64 word = java_read(in, slot, 8);
  // One of bits 12 to 15 is set, and the address starts just above it.
  if (in->layout->coloured_references) word = (word >> 1) / ((word & 0xF000) | !(word & 0xF000));
  return java_current_copy(in, word);
}

JAVA_INLINE __u64 java_reference(struct java_reader* in, __u64 field) {
  if (!in->layout->narrow_references) return java_root(in, field);
  const __u64 narrow = java_read(in, field, 4);
  return java_current_copy(in, narrow ? in->layout->reference_base + (narrow << in->layout->reference_shift) : 0);
}

JAVA_INLINE __u64 java_klass(struct java_reader* in, __u64 object) {
  const struct java_layout* layout = in->layout;
  const __u64 word = java_read(in, object + layout->klass_offset, 8);
  return layout->klass_base + ((word >> layout->klass_position & layout->klass_mask) << layout->klass_shift);
}

// The object that a member of a JavaThread refers to.
JAVA_INLINE __u64 java_thread_object(struct java_reader* in, __u64 member) {
  return java_root(in, in->layout->through_handles ? java_read(in, member, 8) : member);
}

// Fills the memo in. Its `thread` stays 0 unless this is a Java thread.
JAVA_INLINE enum thread_role java_find_thread(struct java_reader* in, struct java_memo* memo, __u64 thread_pointer) {
  const struct java_layout* layout = in->layout;
  memo->thread = memo->blocker = memo->park_futex = 0;
  const __u64 thread = java_read(in, thread_pointer + layout->current_thread, 8);
  if (!thread) return ROLE_NATIVE;

  // For the JVM's own threads this follows garbage, which is no failure.
  struct java_reader probe = *in;
  const __u64 object = java_thread_object(&probe, thread + layout->thread_object);
  if (probe.failed || java_read(&probe, object + layout->java_thread, 8) != thread) return ROLE_INTERNAL;

  memo->object = object;
  memo->status_address = (layout->holder ? java_reference(in, object + layout->holder) : object) + layout->status;
  if (!in->failed) memo->thread = thread;
  return ROLE_JAVA;
}

// A class of java.util.concurrent.locks is a lock, unless it is a condition. Latches, futures and queues lie elsewhere.
JAVA_INLINE int java_is_lock_klass(struct java_reader* in, __u64 klass) {
  const char package[] = "java/util/concurrent/locks/";
  const __u64 symbol = java_read(in, klass + in->layout->klass_name, 8);
  if (java_read(in, symbol + in->layout->symbol_length, 2) < sizeof package) return 0;
  char name[sizeof package];
  if (read_target(in->target, name, sizeof name, symbol + in->layout->symbol_body) != 0) {
    in->failed = 1;
    return 0;
  }
  char difference = 0;
  for (unsigned i = 0; i < sizeof package - 1; ++i) difference = (char)(difference | (name[i] ^ package[i]));
  // The conditions are nested in AbstractQueuedSynchronizer and its Long twin, and every lock in a class of its own.
  return !difference && name[sizeof package - 1] != 'A';
}

JAVA_INLINE __u32 java_parked_state(struct java_reader* in, struct java_memo* memo) {
  const struct java_layout* layout = in->layout;
  __u64 blocker = java_reference(in, memo->object + layout->park_blocker);
  if (!blocker && layout->mounted_object) {  // A pinned virtual thread parks its carrier, and has the blocker itself.
    blocker = java_reference(in, java_thread_object(in, memo->thread + layout->mounted_object) + layout->park_blocker);
  }
  if (!blocker) return STATE_WAIT;
  if (blocker == memo->blocker) return memo->blocker_state;

  const __u64 klass = java_klass(in, blocker);
  const int is_lock = klass == memo->lock_klass || (klass != memo->wait_klass && java_is_lock_klass(in, klass));
  if (in->failed) return STATE_WAIT;
  *(is_lock ? &memo->lock_klass : &memo->wait_klass) = klass;
  memo->blocker = blocker;
  return memo->blocker_state = is_lock ? STATE_LOCK : STATE_WAIT;
}

// The thread is runnable as far as Java knows.
JAVA_INLINE __u32 java_runnable_state(struct java_reader* in, __u64 thread) {
  const struct java_layout* layout = in->layout;
  // Native code is waiting for something of its own, or this is one of the JVM's service threads, which run no Java.
  if (java_read(in, thread + layout->thread_state, 4) != layout->blocked_state) return STATE_WAIT;
  if (!java_read(in, thread + layout->last_java_sp, 8)) return STATE_WAIT;
  // The JVM uses monitors too, as when another thread is initialising a class.
  if (java_read(in, thread + layout->pending_monitor, 8)) return STATE_LOCK;
  if (java_read(in, thread + layout->waiting_monitor, 8)) return STATE_LOCK;
  // A safepoint, or the wait for a collection that the thread needs.
  return STATE_STOPPED;
}

// `futex` is the address that the thread waits on, or 0 if that is not known.
JAVA_INLINE __u32 java_blocked_state(struct java_reader* in, struct java_memo* memo, __u64 futex) {
  // A condition variable alternates between two adjacent words.
  if (futex && futex >> 3 == memo->park_futex >> 3) return java_parked_state(in, memo);

  const __u64 status = java_read(in, memo->status_address, 4);
  if (status == STATUS_BLOCKED_ON_MONITOR) return STATE_LOCK;
  if (status == STATUS_IN_OBJECT_WAIT || status == STATUS_IN_TIMED_OBJECT_WAIT) return STATE_WAIT;
  if (status == STATUS_SLEEPING) return STATE_SLEEP;
  if (status != STATUS_PARKED && status != STATUS_PARKED_TIMED) return java_runnable_state(in, memo->thread);
  memo->park_futex = futex;
  return java_parked_state(in, memo);
}
