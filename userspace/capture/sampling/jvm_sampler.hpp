// Turns the samples of one JVM into records.
#pragma once

#include "userspace/capture/sampling/blocked_time.hpp"

namespace jvmscope::capture {

/// Where a thread was while a safepoint was waiting to be reached.
struct ReachSample {
  uint64_t serial;
  int64_t time_ns;                       // CLOCK_MONOTONIC.
  std::vector<std::string> frames;       // The leaf first.
  std::optional<uint32_t> java_frame{};  // The innermost.
};

class JvmSampler {
 public:
  /// Starts to sample a JVM that has been attached to. The arguments must outlive the result.
  static Result<std::unique_ptr<JvmSampler>> start(KernelSide& kernel, Pid pid, const JvmTarget& jvm,
                                                   ThreadTracker& threads);

  JvmSampler(const JvmSampler&) = delete;
  JvmSampler& operator=(const JvmSampler&) = delete;
  ~JvmSampler();

  /// What was asked for and cannot be had from this JVM, if anything.
  const std::string& limitation() const { return limitation_; }

  void add(const sample_head& head);

  /// Those since the last call. Samples are drained after events, so a safepoint that has been seen has all of its own.
  std::vector<ReachSample> take_reach_samples() { return std::exchange(reach_samples_, {}); }

  /// Everything up to `now_ns` must have been drained.
  void flush(int64_t now_ns, bool last, const SampleBatch::Emit& emit);

 private:
  JvmSampler(const SamplingOptions& options, sampled_jvm& shared, std::unique_ptr<Observer> observer)
      : options_(options), shared_(shared), observer_(std::move(observer)), batch_(observer_->unwinder().frames()) {}

  Result<> probe_allocations(KernelSide& kernel, Pid pid, const JvmTarget& jvm);
  void add_reach_sample(const stack_sample& sample);
  void set_stride(int64_t now_ns);
  void trim(int64_t now_ns);

  const SamplingOptions& options_;
  sampled_jvm& shared_;
  std::unique_ptr<Observer> observer_;
  SampleBatch batch_;
  std::optional<BlockedTime> blocked_time_;
  std::unique_ptr<Probes> allocation_probes_;
  std::optional<SampleFeed::Link> object_probe_;
  std::string limitation_;
  std::vector<ReachSample> reach_samples_;
  uint64_t sampled_bytes_ = 0;  // Since the stride was last set.
  int64_t stride_set_ns_ = 0;
  size_t working_set_bytes_ = 0;  // What the caches held one dictionary after they were last empty.
};

}  // namespace jvmscope::capture
