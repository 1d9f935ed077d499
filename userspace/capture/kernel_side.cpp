#include "userspace/capture/kernel_side.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <atomic>

#include "bpf/abi/samples.h"
#include "bpf/skeletons/jvmscope.skel.h"
#include "userspace/capture/probes.hpp"
#include "userspace/capture/requirements.hpp"

namespace jvmscope::capture {
namespace {

// libbpf explains a failure over many lines, which are for a bug report and not for every user.
int print_if_asked(libbpf_print_level level, const char* format, va_list arguments) {
  return level != LIBBPF_DEBUG && std::getenv("JVMSCOPE_BPF_LOG") != nullptr ? vfprintf(stderr, format, arguments) : 0;
}

// Each probe of each JVM is one, and so is each counter on each CPU. The usual 1,024 are gone with about 40 JVMs.
void allow_many_descriptors() {
  rlimit descriptors{};
  if (getrlimit(RLIMIT_NOFILE, &descriptors) != 0) return;
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
}

template <class T>
Result<std::span<T>> map_array(const bpf_map* map) {
  const size_t count = bpf_map__max_entries(map);
  void* start = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);
  if (start == MAP_FAILED) return fail_errno("cannot map the BPF array {}", bpf_map__name(map));
  return std::span(static_cast<T*>(start), count);
}

/// The first word of a slot: its sequence, state, role, jvm and `unread`.
uint64_t head_of(const thread_slot& slot) {
  uint64_t head = 0;
  std::memcpy(&head, &slot, sizeof head);
  return head;
}

}  // namespace

Result<std::unique_ptr<KernelSide>> KernelSide::load(const Options& options) {
  TRY(check_privileges());
  TRY(check_btf());
  TRY(check_clock());
  allow_many_descriptors();
  libbpf_set_print(print_if_asked);

  std::unique_ptr<KernelSide> kernel(new KernelSide);
  kernel->options_ = options;
  jvmscope_bpf* skeleton = kernel->skeleton_ = jvmscope_bpf__open();
  if (skeleton == nullptr) return fail_errno("cannot open the BPF programs");
  bpf_program__set_autoload(skeleton->progs.on_system_call, options.count_system_calls);
  bpf_program__set_autoload(skeleton->progs.on_signal, options.count_signals);
  bpf_program__set_autoload(skeleton->progs.on_page_fault, options.probes);
  bpf_program__set_autoload(skeleton->progs.at_card_scan_begin, options.cards);
  bpf_program__set_autoload(skeleton->progs.at_card_scan_end, options.cards);
  skeleton->rodata->tracks_residence = options.placement;
  if (!options.counters.empty()) (kernel->counters_ = TRY(CounterFeed::open(options.counters)))->configure(*skeleton);
  prepare_probe_programs(*skeleton);
  SampleFeed::select_programs(*skeleton, options.sampling);
  CensusTaker::select_programs(*skeleton, options.sampling.census);
  if (jvmscope_bpf__load(skeleton) != 0 || jvmscope_bpf__attach(skeleton) != 0) {
    return fail(
        "the kernel refused the BPF programs ({}): jvmscope needs Linux 5.15 or later, not in lockdown; "
        "JVMSCOPE_BPF_LOG=1 prints the details",
        std::strerror(errno));
  }

  for (const char* kind : {"mm_vmscan_direct_reclaim", "mm_vmscan_memcg_reclaim", "mm_compaction"}) {
    // A kernel without one of these tracepoints does not reclaim in that way.
    if (options.probes &&
        kernel->attach_to_tracepoint(skeleton->progs.on_reclaim_end, fmt::format("{}_end", kind).c_str())) {
      TRY(kernel->attach_to_tracepoint(skeleton->progs.on_reclaim_begin, fmt::format("{}_begin", kind).c_str()));
    }
  }

  kernel->slots_ = TRY(map_array<thread_slot>(skeleton->maps.slots));
  kernel->jvms_ = TRY(map_array<jvm_context>(skeleton->maps.jvms));
  kernel->counter_totals_ = TRY(map_array<thread_counters>(skeleton->maps.counter_totals));
  if (kernel->counters_) TRY(kernel->counters_->connect(*skeleton, kernel->counter_totals_));
  for (JvmIndex index = MAX_JVMS - 1; index > 0; --index) kernel->free_jvms_.push_back(index);

  const auto deliver = [](void* self, void* event, size_t size) {
    const auto type = static_cast<event_type>(*static_cast<const __u32*>(event));
    auto& side = *static_cast<KernelSide*>(self);
    const std::span bytes(static_cast<const std::byte*>(event), size);
    type == EVENT_LAST_COUNTERS ? side.counters_->on_exit(copy_of<counters_event>(bytes))
                                : (*side.handler_)(type, bytes);
    // An error ends the drain, which a process that fires probes without pause could otherwise keep going for ever.
    return (side.bytes_to_drain_ -= std::ssize(bytes)) < 0 ? -EAGAIN : 0;
  };
  kernel->events_ = ring_buffer__new(bpf_map__fd(skeleton->maps.events), deliver, kernel.get(), nullptr);
  if (kernel->events_ == nullptr) return fail_errno("cannot map the BPF ring buffer");

  // Loading these in the middle of a profile would show in it, and a burst of samples could fill the ring meanwhile.
  if (options.sampling.cpu_interval || options.sampling.counter) kernel->kernel_symbols_.find(0);
  if (options.sampling.any()) kernel->samples_ = TRY(SampleFeed::start(*skeleton, options.sampling));
  if (options.sampling.census) kernel->census_ = TRY(CensusTaker::start(*kernel, *skeleton));
  return kernel;
}

KernelSide::~KernelSide() {
  census_.reset();
  samples_.reset();
  ring_buffer__free(events_);
  if (!slots_.empty()) munmap(slots_.data(), slots_.size_bytes());
  if (!jvms_.empty()) munmap(jvms_.data(), jvms_.size_bytes());
  if (!counter_totals_.empty()) munmap(counter_totals_.data(), counter_totals_.size_bytes());
  jvmscope_bpf__destroy(skeleton_);
}

Result<> KernelSide::adopt(Pid pid, JvmIndex jvm) {
  return run_adoption({number(pid), jvm});
}

Result<> KernelSide::adopt_everything() {
  skeleton_->bss->follow_everything = true;
  return run_adoption({});
}

Result<> KernelSide::run_adoption(const adoption& selection) {
  skeleton_->bss->adoption = selection;
  for (const bool last : {false, true}) {
    skeleton_->bss->is_last_pass = last;
    const Descriptor iterator(bpf_iter_create(bpf_link__fd(skeleton_->links.adopt)));
    if (!iterator) return fail_errno("cannot iterate over the kernel's tasks");
    // It writes nothing, and the kernel breaks a long iteration off with EAGAIN.
    char unused = 0;
    while (::read(iterator.get(), &unused, 1) != 0) {
      if (errno != EAGAIN && errno != EINTR) return fail_errno("cannot iterate over the kernel's tasks");
    }
  }
  return {};
}

Result<JvmIndex> KernelSide::reserve_jvm() {
  if (free_jvms_.empty()) return fail("jvmscope follows at most {} JVMs at once", MAX_JVMS - 1);
  const JvmIndex index = free_jvms_.back();
  free_jvms_.pop_back();
  jvms_[index] = {};
  return index;
}

void KernelSide::release_jvm(JvmIndex index) {
  // System.exit ends a JVM inside a safepoint.
  if (std::exchange(jvms_[index].epoch, 0) % 2 != 0) --std::atomic_ref(skeleton_->bss->safepoints_in_progress);
  free_jvms_.insert(free_jvms_.begin(), index);
}

Result<> KernelSide::attach_to_tracepoint(const bpf_program* program, const char* name) {
  Descriptor link(bpf_raw_tracepoint_open(name, bpf_program__fd(program)));
  if (!link) return fail_errno("cannot attach to the tracepoint {}", name);
  tracepoints_.push_back(std::move(link));
  return {};
}

Result<> KernelSide::watch_safepoint_counters() {
  if (std::exchange(watches_counters_, true)) return {};
  TRY(attach_to_tracepoint(skeleton_->progs.look_at_counters, "sched_switch"));
  return attach_to_tracepoint(skeleton_->progs.look_at_counters, "sched_waking");
}

SlotIndex KernelSide::slots_used() const {
  return std::min<uint32_t>(std::atomic_ref(skeleton_->bss->slots_used), MAX_THREADS);
}

std::vector<SlotIndex> KernelSide::take_changed() {
  __u8* flags = skeleton_->bss->changed;
  __u8* const end = flags + slots_used();
  std::vector<SlotIndex> changed;
  for (__u8* flag = flags; (flag = static_cast<__u8*>(std::memchr(flag, 1, end - flag))) != nullptr; ++flag) {
    std::atomic_ref(*flag).store(0);
    changed.push_back(flag - flags);
  }
  return changed;
}

thread_slot KernelSide::read_slot(SlotIndex index) const {
  const std::atomic_ref sequence(slots_[index].sequence);
  while (true) {
    const uint32_t before = sequence.load(std::memory_order_acquire);
    const thread_slot copy = slots_[index];
    std::atomic_thread_fence(std::memory_order_acquire);
    if (before % 2 == 0 && sequence.load(std::memory_order_relaxed) == before) return copy;
    if (before % 2 != 0) sched_yield();
  }
}

void KernelSide::settle_running(int cpu) {
  bpf_test_run_opts run{};
  run.sz = sizeof run;
  run.flags = BPF_F_TEST_RUN_ON_CPU;
  run.cpu = cpu;
  // If the CPU has gone offline, the thread has switched and its slot is fresh anyway.
  bpf_prog_test_run_opts(bpf_program__fd(skeleton_->progs.settle_running), &run);
}

bool KernelSide::correct_state(SlotIndex index, const thread_slot& seen, thread_state state) {
  thread_slot corrected = seen;
  corrected.state = state;
  corrected.role = ROLE_JAVA;
  corrected.unread = 0;
  uint64_t expected = head_of(seen);
  return std::atomic_ref(*reinterpret_cast<uint64_t*>(&slots_[index]))
      .compare_exchange_strong(expected, head_of(corrected));
}

int KernelSide::events_fd() const {
  return ring_buffer__epoll_fd(events_);
}

void KernelSide::drain_events(const EventHandler& handler) {
  handler_ = &handler;
  bytes_to_drain_ = bpf_map__max_entries(skeleton_->maps.events);
  ring_buffer__consume(events_);
}

uint64_t KernelSide::losses(loss_type type) const {
  return std::atomic_ref(skeleton_->bss->losses[type]);
}

}  // namespace jvmscope::capture
