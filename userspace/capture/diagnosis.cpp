#include "userspace/capture/diagnosis.hpp"

#include <bpf/btf.h>
#include <sys/utsname.h>

#include "userspace/capture/jvm_target.hpp"
#include "userspace/capture/requirements.hpp"
#include "userspace/capture/sampling/perf_events.hpp"

namespace jvmscope::capture {
namespace {

using Outcome = Result<std::string>;

template <class T>
Outcome described(const Result<T>& result, std::string_view found) {
  return result ? Outcome(found) : tl::unexpected(result.error());
}

Outcome only_if(bool available, std::string_view found, std::string_view remedy) {
  return available ? Outcome(found) : fail("{}", remedy);
}

bool kernel_has_member(const char* structure, std::string_view member) {
  const std::unique_ptr<btf, void (*)(btf*)> types(btf__load_vmlinux_btf(), btf__free);
  const int id = types ? btf__find_by_name_kind(types.get(), structure, BTF_KIND_STRUCT) : -1;
  if (id < 0) return false;
  const btf_type* type = btf__type_by_id(types.get(), id);
  for (const btf_member& candidate : std::span(btf_members(type), btf_vlen(type))) {
    if (btf__name_by_offset(types.get(), candidate.name_off) == member) return true;
  }
  return false;
}

Outcome check_perf_events() {
  if (open_perf_event(cpu_clock_event(std::chrono::seconds(1)), -1, 0)) return "stacks can be sampled";
  return fail_errno("no stacks can be sampled{}", advice_on_refusal());
}

Outcome check_pauses(const records::Jvm& jvm) {
  if (!jvm.limitation().empty()) return fail("{}; install the JDK's debug symbols", jvm.limitation());
  return jvm.tier() == records::Jvm::USDT ? "from USDT probes" : "from the symbols of libjvm.so";
}

void examine(KernelSide& kernel, Pid pid, std::vector<Diagnosis::Check>& checks) {
  const auto add = [&](std::string_view subject, Outcome outcome) {
    checks.push_back({fmt::format("JVM {}: {}", number(pid), subject), std::move(outcome)});
  };
  const auto target = JvmTarget::create(kernel, pid);
  if (!target) return add("thread states", described(target, ""));
  JvmTarget& jvm = **target;
  jvm.attach();
  records::Jvm description;
  jvm.describe(description);

  const symbolizer::Hotspot* hotspot = jvm.hotspot();
  add("Java names and states",
      only_if(hotspot != nullptr, fmt::format("HotSpot {}, {}", description.version(), description.collector()),
              description.limitation()));
  if (hotspot == nullptr) return;
  add("pauses", check_pauses(description));
  add("heap sizes", only_if(hotspot->heap().whole.used.read(jvm.memory()).has_value(), "from VMStructs",
                            "this collector does not export them, nor does Parallel under -XX:+UseNUMA"));
  add("GC causes and classes",
      only_if(static_cast<bool>(hotspot->counters().find("sun.gc.cause")), "from the performance counters",
              "the JVM keeps no counters: replace -XX:-UsePerfData by -XX:+PerfDisableSharedMem"));
  add("threads that exit", only_if(jvm.sees_thread_exits(), "their names and last allocations are read as they leave",
                                   "their last allocations are unknown: use a JDK whose libjvm.so keeps its symbols"));
}

}  // namespace

Diagnosis diagnose(const std::vector<Pid>& jvms) {
  utsname system{};
  uname(&system);
  const auto kernel = KernelSide::load({});

  Diagnosis diagnosis;
  diagnosis.can_capture = kernel.has_value();
  diagnosis.checks = {
      {"privileges", described(check_privileges(), "may load BPF programs and read other processes")},
      {"further privileges", described(check_further_privileges(), "may see other users' files and kernel symbols")},
      {"kernel types", described(check_btf(), fmt::format("Linux {} has BTF", system.release))},
      {"thread states", described(kernel, "the scheduler programs load and attach")},
      {"probes", described(check_uprobes(), "the kernel has uprobes")},
      {"perf events", check_perf_events()},
      {"CPU quotas",
       only_if(kernel_has_member("cfs_rq", "throttled_clock_pelt"), "throttling is told from waiting for a CPU",
               "throttling, if any, is shown as waiting for a CPU: update the kernel")},
      {"hardware counters", described(check_hardware_counters(), "--counters can count cycles and cache misses")},
  };
  if (!kernel) return diagnosis;
  for (const Pid pid : jvms) examine(**kernel, pid, diagnosis.checks);
  return diagnosis;
}

}  // namespace jvmscope::capture
