// Samples on the overflow of a perf event: the CPU clock, page faults or a hardware counter.
#include "bpf/sampling.h"

// It needs the definitions above.
#include <linux/bpf_perf_event.h>

struct sampled_jvm sampled_jvms[MAX_JVMS];
struct sampling_settings sampling;

static __always_inline int tick(struct bpf_perf_event_data* event, enum sample_type type) {
  const struct target target = find_target(bpf_get_current_task_btf());
  if (!target.jvm || target.task->flags & PF_EXITING) return 0;
  if (type == SAMPLE_REACH && phase_of(target.jvm) != PHASE_REACHING) return 0;
  const struct sample_facts facts = {.weight = event->sample_period};
  send_sample(event, &target, type, bpf_ktime_get_ns(), &facts,
              is_in_kernel(&event->regs) ? WITH_KERNEL_FRAMES : USER_FRAMES);
  return 0;
}

SEC("perf_event")
int sample_cpu(struct bpf_perf_event_data* event) {
  return tick(event, SAMPLE_CPU);
}

SEC("perf_event")
int sample_reach(struct bpf_perf_event_data* event) {
  return tick(event, SAMPLE_REACH);
}

SEC("perf_event")
int sample_counter(struct bpf_perf_event_data* event) {
  return tick(event, SAMPLE_COUNTER);
}
