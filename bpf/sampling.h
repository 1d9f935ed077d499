// Sends the registers, the anchor and the stack of the current thread. One bulk copy costs a tenth of what reading the
// frames word by word does, so no unwinding is done here.
#pragma once

#include "bpf/abi/samples.h"
#include "bpf/shared.h"

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 16 << 20);
} samples SEC(".maps") __weak;

// What is remembered of a thread between its samples, by slot.
struct sampled_thread {
  __u64 serial;
  __u64 left_ns;  // When it last left its CPU, and when it was back.
  __u64 resumed_ns;
  __u64 saved_ns;
  __u64 block_sent;
  __u64 sampled_bytes;  // Its count of allocated bytes at its last sample.
  __u64 jitter;         // How much of a stride later the next is due, or 0 before the first.
  __u64 stride;
  __u64 sampled_ns;
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, MAX_THREADS);
  __type(key, __u32);
  __type(value, struct sampled_thread);
} sampled_threads SEC(".maps") __weak;

extern struct sampled_jvm sampled_jvms[MAX_JVMS];
extern struct sampling_settings sampling;

enum {
  PAGE_BYTES = 4096,
  MAX_PAGES_SINGLY = 32,
  SMALLEST_COPY = 1024,
  LARGEST_STACK = 1 << 30,
};

// A thread of a JVM that is being sampled. `jvm` is null for any other.
struct target {
  struct task_struct* task;
  struct followed found;
  const struct jvm_context* jvm;
  const struct sampled_jvm* layout;
};

static __always_inline struct target find_target(struct task_struct* task) {
  struct target target = {.task = task, .found = find_followed(task)};
  if (!target.found.slot) return target;
  target.layout = &sampled_jvms[target.found.slot->jvm % MAX_JVMS];
  if (target.layout->ready) target.jvm = jvm_of(target.found.slot);
  return target;
}

static __always_inline struct sampled_thread* memory_of(const struct target* target) {
  struct sampled_thread* thread = bpf_map_lookup_elem(&sampled_threads, &target->found.thread->slot);
  if (thread && thread->serial != target->found.slot->serial) {
    *thread = (struct sampled_thread){.serial = target->found.slot->serial};
  }
  return thread;
}

static __always_inline enum safepoint_phase phase_of(const struct jvm_context* jvm) {
  if (!in_safepoint(jvm)) return PHASE_RUNNING;
  return is_reaching(jvm) ? PHASE_REACHING : PHASE_STOPPED;
}

static __always_inline struct sample_head head_of(const struct target* target, enum sample_type type, __u64 now) {
  const struct thread_slot* slot = target->found.slot;
  return (struct sample_head){type, phase_of(target->jvm), slot->jvm, target->found.thread->slot, slot->serial, now};
}

static __always_inline __u64 sample_wakeup(void) {
  const __u64 size = bpf_ringbuf_query(&samples, BPF_RB_RING_SIZE);
  return bpf_ringbuf_query(&samples, BPF_RB_AVAIL_DATA) > size / 8 ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}

// A page that was never touched, as in the middle of a large buffer, fails the whole copy. It reads as zeros here.
static __always_inline void copy_page_by_page(struct stack_sample* sample, __u64 capacity) {
  char* const copy = (char*)(sample + 1);
  __u64 done = 0;
  for (; done + PAGE_BYTES <= capacity && done < MAX_PAGES_SINGLY * PAGE_BYTES; done += PAGE_BYTES) {
    read_target(NULL, copy + done, PAGE_BYTES, (sample->stack_start & -PAGE_BYTES) + done);
  }
  sample->stack_size += sample->stack_start % PAGE_BYTES;
  sample->stack_start &= -PAGE_BYTES;
  if (sample->stack_size <= done) return;
  sample->stack_size = done;
  sample->cut = true;
}

// Reserves a sample and copies a stretch of memory into it. The verifier wants to know the size of a reservation, so
// those come in powers of two. What is not used is not touched either, and costs only room in the ring.
static __always_inline struct stack_sample* copy_stack(__u64 start, __u64 size) {
  __u64 capacity = SMALLEST_COPY;
  const __u64 pages = size <= PAGE_BYTES / 2 ? size : size + start % PAGE_BYTES;
  while (capacity < pages && capacity < MAX_STACK_BYTES) {
    capacity *= 2;
    barrier_var(capacity);
  }
  struct stack_sample* sample = bpf_ringbuf_reserve(&samples, sizeof *sample + capacity, 0);
  if (!sample) {
    count_loss(LOSS_SAMPLES);
    return NULL;
  }
  sample->cut = size > capacity;
  sample->stack_start = start;
  sample->kernel_depth = 0;
  barrier_var(size);
  if (size > capacity) size = capacity;
  barrier_var(size);
  sample->stack_size = size;
  if (bpf_probe_read_user(sample + 1, size, (const void*)start) != 0) copy_page_by_page(sample, capacity);
  return sample;
}

struct chunk_copy {
  struct sample_head head;
  __u64 start;
  __u64 size;
};

// Not inlined, so that the verifier goes through it once and not for each chunk.
__weak __noinline int send_chunk(const struct chunk_copy* chunk) {
  struct stack_sample* sample = chunk ? copy_stack(chunk->start, chunk->size) : NULL;
  if (!sample) return 0;
  sample->head = chunk->head;
  bpf_ringbuf_submit(sample, BPF_RB_NO_WAKEUP);
  return 0;
}

// By the time a sample is unwound these frames may have been moved to the stack, or written over.
static __always_inline void send_chunks(const struct target* target, __u64 carrier, __u64 now) {
  const struct sampled_jvm* layout = target->layout;
  struct java_reader in = {.layout = &target->jvm->layout};
  const __u64 continuation = java_reference(&in, carrier + layout->continuation);
  __u64 link = continuation + layout->tail;
  for (int i = 0; continuation && i < MAX_CHUNKS; ++i) {
    const __u64 chunk = java_reference(&in, link);
    if (!chunk) return;
    const __u64 sp = java_read(&in, chunk + layout->chunk_sp, 4);
    __u64 bottom = java_read(&in, chunk + layout->chunk_bottom, 4);
    if (layout->bottom_from_end) bottom = java_read(&in, chunk + layout->chunk_size, 4) - bottom;
    if (in.failed) return;
    const struct chunk_copy copy = {head_of(target, SAMPLE_CHUNK, now), chunk + layout->chunk_stack + (sp - 2) * 8,
                                    (bottom - sp + 2) * 8};
    if (sp < bottom) send_chunk(&copy);
    link = chunk + layout->chunk_parent;
  }
}

enum sample_depth { ONLY_JAVA_FRAMES, USER_FRAMES, WITH_KERNEL_FRAMES };

static __always_inline bool send_sample(void* context, const struct target* target, enum sample_type type, __u64 now,
                                        const struct sample_facts* facts, enum sample_depth depth) {
  const struct java_layout* layout = &target->jvm->layout;
  struct java_reader in = {.layout = layout};
  const __u64 thread_pointer = thread_pointer_of(target->task);
  const __u64 thread = java_read(&in, thread_pointer + layout->current_thread, 8);
  __u64 anchor[3] = {};
  __u64 name = 0;
  __u64 end = thread_pointer;  // The C library keeps its record of a thread at the base of its stack.
  if (thread) {
    end = java_read(&in, thread + target->layout->stack_base, 8);
    read_target(NULL, anchor, sizeof anchor, thread + layout->last_java_sp);
    const __u64 object = java_thread_object(&in, thread + layout->thread_object);
    if (!in.failed && object) name = java_reference(&in, object + layout->name);
    if (name && target->layout->continuation) send_chunks(target, object, now);
  }

  const struct pt_regs* regs = (const void*)bpf_task_pt_regs(target->task);
  const __u64 sp = stack_pointer_of(regs);
  const bool from_anchor = depth == ONLY_JAVA_FRAMES && anchor[0] > sp && anchor[0] < end;
  const __u64 start = from_anchor ? anchor[0] - 8 : sp;
  // The first thread of a process has its stack elsewhere.
  struct stack_sample* sample = copy_stack(start, end - start < LARGEST_STACK ? end - start : 2 * PAGE_BYTES);
  if (!sample) return false;

  sample->head = head_of(target, type, now);
  sample->facts = *facts;
  sample->tid = target->found.slot->tid;
  sample->epoch = target->jvm->epoch;
  sample->thread = thread;
  sample->name = name;
  copy_registers(regs, sample->top, sample->interpreter);
  if (from_anchor) __builtin_memset(sample->top, 0, sizeof sample->top);
  __builtin_memcpy(sample->anchor, anchor, sizeof anchor);
  if (depth == WITH_KERNEL_FRAMES) {
    const long bytes = bpf_get_stack(context, sample->kernel_frames, sizeof sample->kernel_frames, 0);
    if (bytes > 0) sample->kernel_depth = (__u64)bytes / 8;
  }
  bpf_ringbuf_submit(sample, sample_wakeup());
  return true;
}
