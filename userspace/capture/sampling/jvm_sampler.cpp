#include "userspace/capture/sampling/jvm_sampler.hpp"

#include <atomic>

#include "userspace/capture/clock.hpp"
#include "userspace/records/frames.hpp"

namespace jvmscope::capture {
namespace {

using records::Samples;

constexpr int64_t stride_period_ms = 250;
constexpr size_t max_reach_samples = 4096;
constexpr size_t least_working_set_bytes = size_t{256} << 10;

}  // namespace

Result<std::unique_ptr<JvmSampler>> JvmSampler::start(KernelSide& kernel, Pid pid, const JvmTarget& jvm,
                                                      ThreadTracker& threads) {
  const SamplingOptions& options = kernel.options().sampling;
  SampleFeed& feed = *kernel.samples();
  auto observer = TRY(
      Observer::create(pid, jvm, threads, kernel.kernel_symbols(), options.blocks == SamplingOptions::Blocks::locks));
  std::unique_ptr<JvmSampler> sampler(new JvmSampler(options, feed.jvm(jvm.index()), std::move(observer)));

  if (options.cpu_interval) sampler->batch_.samples(Samples::CPU).set_interval(options.cpu_interval->count());
  if (options.counter) {
    sampler->batch_.samples(Samples::COUNTER).set_counter(options.counter->name);
    sampler->batch_.samples(Samples::COUNTER).set_interval(static_cast<int64_t>(options.counter->period));
  }
  const Result<> probed = options.allocation_stride ? sampler->probe_allocations(kernel, pid, jvm) : Result<>();
  if (!probed) sampler->limitation_ = "allocations are not sampled: " + probed.error().message;

  sampler->shared_ = sampler->observer_->layout_for_kernel();
  sampler->shared_.allocation_stride = options.allocation_stride.value_or(0);
  sampler->stride_set_ns_ = monotonic_ns();
  if (options.blocks != SamplingOptions::Blocks::none) {
    sampler->blocked_time_.emplace(kernel, jvm.index(), *sampler->observer_, sampler->batch_);
  }
  std::atomic_ref(sampler->shared_.ready).store(true);
  return sampler;
}

Result<> JvmSampler::probe_allocations(KernelSide& kernel, Pid pid, const JvmTarget& jvm) {
  const symbolizer::ElfFile& libjvm = jvm.libjvm().elf();
  if (kernel.options().sampling.count_objects && jvm.hotspot()->flags().is_on("DTraceAllocProbes") &&
      !libjvm.probe_sites("hotspot", "object__alloc").empty()) {
    batch_.samples(Samples::ALLOCATION).set_counter("object__alloc");
    object_probe_ = TRY(kernel.samples()->probe_objects(pid, libjvm));
    return {};
  }
  const auto sites = symbolizer::find_allocation_points(libjvm);
  if (sites.empty()) return fail("this libjvm.so has no symbols");
  allocation_probes_ = TRY(Probes::attach(kernel.skeleton(), pid, libjvm, sites));
  return {};
}

JvmSampler::~JvmSampler() {
  std::atomic_ref(shared_.ready).store(false);
}

void JvmSampler::add(const sample_head& head) {
  const auto sample = [&]() -> const stack_sample& { return reinterpret_cast<const stack_sample&>(head); };
  const auto add_as = [&](Samples::Event event) {
    batch_.add(event, observer_->observe(sample()), static_cast<int64_t>(head.time_ns), 1,
               static_cast<int64_t>(sample().facts.weight));
  };
  switch (static_cast<sample_type>(head.type)) {
    case SAMPLE_CPU:
      return add_as(Samples::CPU);
    case SAMPLE_COUNTER:
      return add_as(Samples::COUNTER);
    case SAMPLE_ALLOCATION:
    case SAMPLE_OBJECT:
      sampled_bytes_ += sample().facts.weight;
      return add_as(Samples::ALLOCATION);
    case SAMPLE_REACH:
      return add_reach_sample(sample());
    case SAMPLE_BLOCK:
      return blocked_time_->on_block(sample());
    case SAMPLE_RESUME:
      return blocked_time_->on_resume(head);
    case SAMPLE_CHUNK:
      return observer_->add_chunk(sample());
  }
}

void JvmSampler::add_reach_sample(const stack_sample& sample) {
  if (reach_samples_.size() == max_reach_samples) return;
  ReachSample reach{sample.head.serial, static_cast<int64_t>(sample.head.time_ns), {}};
  for (const symbolizer::FrameId frame : observer_->observe(sample).frames) {
    const records::Frame record = to_record(observer_->unwinder().frames()[frame]);
    if (!reach.java_frame && records::is_java(record)) reach.java_frame = reach.frames.size();
    reach.frames.push_back(records::display(record));
  }
  reach_samples_.push_back(std::move(reach));
}

void JvmSampler::flush(int64_t now_ns, bool last, const SampleBatch::Emit& emit) {
  if (last) std::atomic_ref(shared_.ready).store(false);
  observer_->unwinder().keep_up();
  if (blocked_time_) blocked_time_->catch_up(now_ns, last);
  batch_.flush(now_ns, emit);
  if (options_.allocation_budget) set_stride(now_ns);
  trim(now_ns);
}

// A sample stands for all that its thread has allocated since the last, so any stride keeps the sums right. It moves
// only part of the way, since a period has few samples.
void JvmSampler::set_stride(int64_t now_ns) {
  const int64_t elapsed_ms = (now_ns - stride_set_ns_) / 1'000'000;
  if (elapsed_ms < stride_period_ms) return;
  stride_set_ns_ = now_ns;
  const uint64_t fitting = std::exchange(sampled_bytes_, 0) / elapsed_ms * 1000 / *options_.allocation_budget;
  shared_.allocation_stride =
      std::max<uint64_t>((3 * shared_.allocation_stride + fitting) / 4, *options_.allocation_stride);
}

// The caches of a JVM that keeps generating classes would grow for ever. Those of any other soon stop doubling, so it
// seldom pays for filling them again.
void JvmSampler::trim(int64_t now_ns) {
  const size_t bytes = observer_->unwinder().cached_bytes();
  const bool full = bytes > symbolizer::max_cache_bytes;
  if (!full && !batch_.is_stale(now_ns)) return;
  batch_.restart(now_ns);
  observer_->forget_threads();
  if (working_set_bytes_ == 0) working_set_bytes_ = std::max(bytes, least_working_set_bytes);
  if (!full && bytes <= 2 * working_set_bytes_) return;
  const symbolizer::FrameTable old_frames = observer_->forget_frames();
  if (blocked_time_) blocked_time_->renumber(old_frames);
  working_set_bytes_ = 0;
}

}  // namespace jvmscope::capture
