#include "userspace/capture/sampling/sample_feed.hpp"

#include <bpf/libbpf.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "bpf/abi/jvm.h"
#include "bpf/skeletons/jvmscope.skel.h"
#include "userspace/capture/clock.hpp"
#include "userspace/capture/requirements.hpp"
#include "userspace/capture/sampling/perf_events.hpp"

namespace jvmscope::capture {
namespace {

using Blocks = SamplingOptions::Blocks;

// A full ring takes a tenth of this, unless its stacks were made to be slow to unwind.
constexpr Duration longest_drain = std::chrono::seconds(5);

uint32_t ring_bytes(const SamplingOptions& options) {
  const auto cpus = static_cast<uint32_t>(sysconf(_SC_NPROCESSORS_ONLN));
  const uint32_t megabytes = !options.recorded()  ? std::clamp(cpus / 2, 2U, 16U)
                             : options.is_light() ? std::clamp(cpus / 4, 8U, 16U)
                                                  : std::clamp(cpus * 2, 16U, 128U);
  return std::bit_ceil(megabytes) << 20;
}

}  // namespace

void SampleFeed::select_programs(jvmscope_bpf& skeleton, const SamplingOptions& options) {
  const auto& programs = skeleton.progs;
  const bool allocations = options.allocation_stride.has_value();
  const bool blocks = options.blocks != Blocks::none;
  bpf_program__set_autoload(programs.sample_cpu, options.cpu_interval.has_value());
  bpf_program__set_autoload(programs.sample_reach, options.reach_interval.has_value());
  bpf_program__set_autoload(programs.sample_counter, options.counter.has_value());
  bpf_program__set_autoload(programs.sample_allocation, allocations);
  bpf_program__set_autoload(programs.sample_object, options.count_objects);
  bpf_program__set_autoload(programs.sample_blocks, blocks);
  bpf_program__set_autoattach(programs.sample_blocks, false);
  bpf_map__set_autocreate(skeleton.maps.sampled_threads, allocations || blocks);
  bpf_map__set_autocreate(skeleton.maps.samples, options.any());
  for (const char* name : {"__bpf_usdt_specs", "__bpf_usdt_ip_to_spec_id"}) {
    bpf_map__set_autocreate(bpf_object__find_map_by_name(skeleton.obj, name), options.count_objects);
  }
  bpf_map__set_max_entries(skeleton.maps.samples, ring_bytes(options));
}

Result<std::unique_ptr<SampleFeed>> SampleFeed::start(jvmscope_bpf& skeleton, const SamplingOptions& options) {
  std::unique_ptr<SampleFeed> feed(new SampleFeed(skeleton));
  skeleton.bss->sampling = {
      .stride_grows = options.stride_grows,
      .kernel_frames_of_blocks = options.blocks == Blocks::all_with_kernel_frames,
      .only_lock_blocks = options.blocks == Blocks::locks,
  };
  // An error ends the drain, which might otherwise never catch up.
  const auto deliver = [](void* context, void* bytes, size_t) {
    const auto& self = *static_cast<SampleFeed*>(context);
    const auto& head = *static_cast<const sample_head*>(bytes);
    if (Duration(monotonic_ns() - self.drain_began_ns_) < longest_drain) {
      (*self.handler_)(head);
    } else {
      ++std::atomic_ref(self.skeleton_.bss->losses[LOSS_SAMPLES]);
    }
    return head.time_ns > self.drain_began_ns_ ? -EAGAIN : 0;
  };
  feed->ring_ = ring_buffer__new(bpf_map__fd(skeleton.maps.samples), deliver, feed.get(), nullptr);
  if (feed->ring_ == nullptr) return fail_errno("cannot map the ring buffer for samples");

  const auto& programs = skeleton.progs;
  for (const auto& [interval, program] : {std::pair(options.cpu_interval, programs.sample_cpu),
                                          std::pair(options.reach_interval, programs.sample_reach)}) {
    if (interval) TRY(feed->sample_on_every_cpu(cpu_clock_event(*interval), program, "the CPU clock"));
  }
  if (const auto& counter = options.counter) {
    TRY(feed->sample_on_every_cpu(TRY(named_event(counter->name, counter->period)), programs.sample_counter,
                                  counter->name));
  }
  if (options.blocks != Blocks::none &&
      !feed->links_.emplace_back(bpf_program__attach(programs.sample_blocks), bpf_link__destroy)) {
    return fail_errno("cannot attach to the scheduler");
  }
  return feed;
}

SampleFeed::~SampleFeed() {
  ring_buffer__free(ring_);
}

// An event for each thread would be stopped and started at each of its context switches.
Result<> SampleFeed::sample_on_every_cpu(const perf_event_attr& event, const bpf_program* program,
                                         std::string_view name) {
  for (int cpu = 0; cpu < libbpf_num_possible_cpus(); ++cpu) {
    const Descriptor opened = open_perf_event(event, -1, cpu);
    if (!opened && errno == ENODEV && cpu > 0) continue;  // It is offline.
    if (!opened && (errno == ENOENT || errno == EOPNOTSUPP)) {
      return fail("this machine cannot count {}: many virtual machines have no hardware counters", name);
    }
    if (!opened) return fail_errno("cannot sample {}{}", name, advice_on_refusal());
    if (!links_.emplace_back(bpf_program__attach_perf_event(program, dup(opened.get())), bpf_link__destroy)) {
      return fail_errno("cannot attach to {}", name);
    }
  }
  return {};
}

sampled_jvm& SampleFeed::jvm(uint16_t index) {
  return skeleton_.bss->sampled_jvms[index];
}

Result<SampleFeed::Link> SampleFeed::probe_objects(Pid pid, const symbolizer::ElfFile& libjvm) const {
  Link link(bpf_program__attach_usdt(skeleton_.progs.sample_object, number(pid), libjvm.file().path().c_str(),
                                     "hotspot", "object__alloc", nullptr),
            bpf_link__destroy);
  if (!link) return fail_errno("cannot attach to object__alloc");
  return link;
}

int SampleFeed::fd() const {
  return ring_buffer__epoll_fd(ring_);
}

void SampleFeed::drain(const Handler& handler) {
  handler_ = &handler;
  drain_began_ns_ = monotonic_ns();
  ring_buffer__consume(ring_);
}

}  // namespace jvmscope::capture
