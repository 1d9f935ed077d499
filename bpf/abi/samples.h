// The samples that the kernel side sends through a ring of their own. Their stacks are copied whole, and unwound later.
#pragma once

#include <linux/types.h>

enum {
  MAX_STACK_BYTES = 512 << 10,
  SAMPLED_KERNEL_FRAMES = 64,
  MAX_CHUNKS = 4,

  // The end of a block is always sent if it took this long, so from then on user space can answer for it.
  LONG_BLOCK_NS = 10 * 1000 * 1000,
};

enum sample_type {
  SAMPLE_CPU,
  SAMPLE_REACH,  // Like SAMPLE_CPU, but taken only while a safepoint is being reached.
  SAMPLE_COUNTER,
  SAMPLE_ALLOCATION,  // Stands for the bytes that the thread has allocated since its last one.
  SAMPLE_OBJECT,      // One object, exactly.
  SAMPLE_BLOCK,       // The thread is leaving its CPU.
  SAMPLE_RESUME,      // It is back. This has only a head.
  SAMPLE_CHUNK,       // Frames that a virtual thread has in the heap, for the next sample of its carrier.
};

enum safepoint_phase { PHASE_RUNNING, PHASE_REACHING, PHASE_STOPPED };

struct sample_head {
  __u8 type;
  __u8 phase;
  __u16 jvm;
  __u32 slot;
  __u64 serial;
  __u64 time_ns;
};

// What the event adds to a stack.
struct sample_facts {
  __u64 weight;   // Nanoseconds, events or bytes. For a block, how many like it were passed over, itself included.
  __u64 subject;  // The class of the object or the lock. For SAMPLE_OBJECT, its name.
  __u64 lock;     // Tells locks apart.
  __u64 owner;    // As the lock has it.
  __u32 subject_length;
  __u32 state;  // enum thread_state, of a block.
};

struct stack_sample {
  struct sample_head head;
  struct sample_facts facts;
  __s32 tid;
  __u32 epoch;
  __u64 thread;  // HotSpot's, or 0.
  __u64 name;    // The String that is its name, or 0.

  __u64 top[3];  // sp, pc and fp. All 0 if the copy starts at the anchor.
  __u64 interpreter[3];
  __u64 anchor[3];

  __u64 stack_start;
  __u32 stack_size;
  __u16 cut;
  __u16 kernel_depth;
  __u64 kernel_frames[SAMPLED_KERNEL_FRAMES];
  // The stack follows.
};

// Where a JVM keeps what only sampling reads. See the symbolizer's ContinuationLayout and LockLayout.
struct sampled_jvm {
  __u8 ready;  // Set last.
  __u8 bottom_from_end;
  __u8 monitor_through_handle;
  __u32 stack_base;
  __u32 continuation;
  __u32 tail;
  __u32 chunk_parent;
  __u32 chunk_size;
  __u32 chunk_sp;
  __u32 chunk_bottom;
  __u32 chunk_stack;
  __u32 monitor_object;
  __u32 monitor_owner;
  __u32 lock_owner;

  __u32 block_price_ns;     // User space raises it to keep the samples of all the threads together within bounds.
  __u64 allocation_stride;  // The fewest bytes between two samples of a thread. It may be raised likewise.
};

struct sampling_settings {
  __u8 stride_grows;
  __u8 kernel_frames_of_blocks;
  __u8 only_lock_blocks;
};
