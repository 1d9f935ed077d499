// Which threads are followed: those that user space selects, and the threads that they go on to start.
#include "bpf/microstate.h"

__u8 changed[MAX_THREADS];
__u64 losses[LOSS_COUNT];

struct adoption adoption;
bool is_last_pass;
bool follow_everything;
__u32 slots_used;
__u64 last_serial;

__u32 own_level;
__u64 own_namespace;

static __always_inline bool take_slot(__u32* index) {
  if (bpf_map_pop_elem(&free_slots, index) == 0) return true;
  if (slots_used >= MAX_THREADS) return false;
  *index = __sync_fetch_and_add(&slots_used, 1);
  return *index < MAX_THREADS;
}

static __always_inline enum thread_state present_state(struct task_struct* task, struct thread* thread) {
  if (is_on_cpu(task)) {
    thread->clock_mark = stolen_clock(task);
    return STATE_RUNNING;
  }
  const unsigned int state = task->__state;
  return state == TASK_RUNNING ? begin_cpu_wait(task, thread) : blocked_state(state, (void*)bpf_task_pt_regs(task));
}

static __always_inline void adopt_task(struct task_struct* task, __s32 pid, __u16 jvm, bool newborn) {
  const bool last_chance = newborn || is_last_pass;
  struct thread thread = {};
  struct thread_slot* slot = take_slot(&thread.slot) ? bpf_map_lookup_elem(&slots, &thread.slot) : NULL;
  if (!slot) {
    if (last_chance) count_loss(LOSS_THREAD_SLOTS);
    return;
  }
  const __u32 sequence = slot->sequence | 1;
  slot->sequence = sequence;
  store_fence();
  __builtin_memset(&slot->state, 0, sizeof *slot - __builtin_offsetof(struct thread_slot, state));
  slot->jvm = jvm;
  slot->newborn = newborn;
  slot->pid = pid;
  slot->tid = visible_tid(task);
  slot->thread_pointer = thread_pointer_of(task);
  slot->priority = (__s16)(task->prio - MAX_RT_PRIO);
  bpf_probe_read_kernel(slot->comm, sizeof slot->comm, task->comm);
  read_cpu_time(task, &slot->cpu_time);
  slot->earlier_cpu_ns = slot->cpu_time.total_ns;
  slot->since_ns = bpf_ktime_get_ns();
  slot->state = newborn ? begin_cpu_wait(task, &thread) : present_state(task, &thread);
  slot->serial = __sync_fetch_and_add(&last_serial, 1) + 1;
  store_fence();
  slot->sequence = sequence + 1;

  // From here on the scheduler programs write the slot. If the iterator and a fork both got here, one of them won.
  const struct thread* stored = bpf_task_storage_get(&threads, task, &thread, BPF_LOCAL_STORAGE_GET_F_CREATE);
  if (stored && stored->slot == thread.slot) {
    mark_changed(&thread);
    return;
  }
  if (!stored && last_chance) count_loss(LOSS_THREAD_SLOTS);
  slot->vacant = true;
  bpf_map_push_elem(&free_slots, &thread.slot, 0);
}

// User space runs this twice. The second pass adopts what was started by a thread that the first had not reached, and
// corrects the state of a thread that blocked in the instant between being looked at and being followed.
SEC("iter/task")
int adopt(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  if (!task || task->flags & PF_EXITING) return 0;
  if (!own_namespace) {
    struct task_struct* reader = bpf_get_current_task_btf();
    const struct pid* own = BPF_CORE_READ(reader, thread_pid);
    own_level = BPF_CORE_READ(own, level);
    const struct upid* innermost = pid_entry(own, own_level);
    own_namespace = (__u64)BPF_CORE_READ(innermost, ns);
  }
  const int pid = visible_pid(task);
  if (adoption.pid != 0 && adoption.pid != pid) return 0;

  const struct followed found = find_followed(task);
  if (!found.slot) {
    adopt_task(task, pid, adoption.jvm, false);
    return 0;
  }
  if (adoption.jvm) found.slot->jvm = adoption.jvm;
  const __u32 sequence = found.slot->sequence;
  const bool never_switched = !found.slot->voluntary_switches && !found.slot->involuntary_switches;
  if (never_switched && found.slot->state == STATE_RUNNING && !is_on_cpu(task)) {
    const enum thread_state state = present_state(task, found.thread);
    if (sequence == *(volatile __u32*)&found.slot->sequence) found.slot->state = state;
  }
  mark_changed(found.thread);
  return 0;
}

// Runs in the parent.
SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_new_task, struct task_struct* task) {
  struct task_struct* parent = bpf_get_current_task_btf();
  const struct followed found = find_followed(parent);
  if (found.slot && task->tgid == parent->tgid) {
    adopt_task(task, found.slot->pid, found.slot->jvm, true);
  } else if (follow_everything) {
    const int pid = visible_pid(task);
    if (pid) adopt_task(task, pid, 0, true);
  }
  return 0;
}

// Runs before the new program has. The only thread that is left stops being a JVM's, so that nothing reads its memory.
SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec) {
  const struct current current = find_current();
  if (!current.jvm) return 0;
  __sync_fetch_and_add(&current.jvm->execs, 1);
  if (current.jvm->layout.known) current.task.slot->jvm = 0;
  return 0;
}

SEC("tp_btf/task_rename")
int BPF_PROG(on_rename, struct task_struct* task, const char* name) {
  const struct followed found = find_followed(task);
  if (!found.slot) return 0;
  bpf_probe_read_kernel_str(found.slot->comm, sizeof found.slot->comm, name);
  mark_changed(found.thread);
  return 0;
}
