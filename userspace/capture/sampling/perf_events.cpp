#include "userspace/capture/sampling/perf_events.hpp"

#include <perfmon/pfmlib_perf_event.h>
#include <sys/syscall.h>

namespace jvmscope::capture {

perf_event_attr cpu_clock_event(Duration interval) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_CPU_CLOCK;
  event.sample_period = interval.count();
  event.exclude_idle = true;
  return event;
}

Result<perf_event_attr> named_event(const std::string& name, uint64_t period) {
  perf_event_attr event{};
  event.size = sizeof event;
  pfm_perf_encode_arg_t encoding{};
  encoding.attr = &event;
  encoding.size = sizeof encoding;
  int status = pfm_initialize();
  if (status == PFM_SUCCESS) {
    status = pfm_get_os_event_encoding(name.c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &encoding);
  }
  if (status != PFM_SUCCESS) {
    return fail_usage(
        "there is no event \"{}\" ({}): choose cpu, wall, offcpu, lock, alloc, faults or a counter of "
        "this CPU, such as cache-misses",
        name, pfm_strerror(status));
  }
  event.sample_period = period;
  return event;
}

Descriptor open_perf_event(const perf_event_attr& event, int tid, int cpu, int group) {
  return Descriptor(static_cast<int>(syscall(SYS_perf_event_open, &event, tid, cpu, group, PERF_FLAG_FD_CLOEXEC)));
}

}  // namespace jvmscope::capture
