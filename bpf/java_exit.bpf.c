// Reads a Java thread's name and allocated bytes as it leaves the JVM or the JVM ends, which frees both.
#include "bpf/shared.h"

// Too large for the stack. Probes on different threads can preempt each other, so it is not per CPU either.
struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct java_exit_event);
} exit_events SEC(".maps");

static __always_inline __u32 copy_name(struct java_reader* in, __u64 thread, struct java_exit_event* event) {
  const struct java_layout* layout = in->layout;
  const __u64 name = java_reference(in, java_thread_object(in, thread + layout->thread_object) + layout->name);
  if (java_klass(in, name) != layout->string_klass) return 0;
  const __u64 array = java_reference(in, name + layout->string_value);
  const bool holds_chars = !layout->string_coder;
  event->utf16 = holds_chars || java_read(in, name + layout->string_coder, 1);

  __u64 size = java_read(in, array + layout->array_length, 4) << holds_chars;
  barrier_var(size);
  if (size > MAX_EXIT_NAME_BYTES) size = MAX_EXIT_NAME_BYTES;
  event->has_name = !in->failed && read_target(NULL, event->name, size, array + layout->byte_array_data) == 0;
  return size;
}

static __always_inline int send_java_exit(struct followed found, const struct jvm_context* jvm, __u64 thread,
                                          bool killed) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct java_reader in = {.layout = &jvm->layout};
  found.thread->memo.thread = 0;

  struct java_exit_event* event = bpf_task_storage_get(&exit_events, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
  const __u64 tlab_start = java_read(&in, thread + jvm->layout.tlab_start, 8);
  const __u64 tlab_top = java_read(&in, thread + jvm->layout.tlab_top, 8);
  const __u64 allocated_bytes = java_read(&in, thread + jvm->layout.allocated_bytes, 8) +
                                (tlab_start && tlab_top > tlab_start ? tlab_top - tlab_start : 0);
  if (!event || in.failed) {
    count_loss(LOSS_JAVA_EXITS);
    return 0;
  }
  event->type = EVENT_JAVA_EXIT;
  event->slot = found.thread->slot;
  event->serial = found.slot->serial;
  event->pid = found.slot->pid;
  event->allocated_bytes = (__s64)allocated_bytes;
  event->newborn = found.slot->newborn;
  event->killed = killed;
  event->has_name = false;
  __u64 size = copy_name(&in, thread, event);
  barrier_var(size);
  if (size > MAX_EXIT_NAME_BYTES) return 0;
  event->name_size = size;
  send_event(event, __builtin_offsetof(struct java_exit_event, name) + size, LOSS_JAVA_EXITS);
  return 0;
}

SEC("uprobe")
int at_java_exit(struct pt_regs* regs) {
  const struct current current = find_current();
  if (!current.jvm || !current.jvm->layout.known) return 0;
  struct java_reader in = {.layout = &current.jvm->layout};
  const __u64 thread = java_read(&in, thread_pointer_of(bpf_get_current_task_btf()) + in.layout->current_thread, 8);
  return thread == probe_argument(regs) ? send_java_exit(current.task, current.jvm, thread, false) : 0;
}

// However a JVM ends, the kernel ends its remaining threads with SIGKILL, and each takes it with its memory still
// there.
SEC("tp_btf/signal_deliver")
int BPF_PROG(on_kill, int signal) {
  enum { SIGKILL = 9 };
  if (signal != SIGKILL) return 0;
  const struct current current = find_current();
  if (!current.jvm || !current.jvm->layout.known) return 0;
  struct java_reader in = {.layout = &current.jvm->layout};
  struct java_memo memo = {};
  java_find_thread(&in, &memo, thread_pointer_of(bpf_get_current_task_btf()));
  return memo.thread ? send_java_exit(current.task, current.jvm, memo.thread, true) : 0;
}
