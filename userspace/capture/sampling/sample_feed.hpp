// The kernel side's sampling programs, and the ring that they fill. None of it exists unless samples are asked for.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "bpf/abi/samples.h"
#include "symbolizer/elf_file.hpp"
#include "userspace/capture/sampling/options.hpp"

struct bpf_link;
struct bpf_program;
struct jvmscope_bpf;
struct perf_event_attr;
struct ring_buffer;

namespace jvmscope::capture {

class SampleFeed {
 public:
  using Link = std::unique_ptr<bpf_link, int (*)(bpf_link*)>;
  using Handler = std::function<void(const sample_head&)>;

  /// Before the skeleton is loaded: leaves out what is not needed.
  static void select_programs(jvmscope_bpf& skeleton, const SamplingOptions& options);

  /// After the scheduler programs are attached. The skeleton must outlive the result.
  static Result<std::unique_ptr<SampleFeed>> start(jvmscope_bpf& skeleton, const SamplingOptions& options);

  SampleFeed(const SampleFeed&) = delete;
  SampleFeed& operator=(const SampleFeed&) = delete;
  ~SampleFeed();

  /// The JVM with this index is sampled while its `ready` is set.
  sampled_jvm& jvm(uint16_t index);

  /// Samples every object of a JVM that reports them.
  Result<Link> probe_objects(Pid pid, const symbolizer::ElfFile& libjvm) const;

  /// Becomes readable when the ring needs draining soon.
  int fd() const;

  /// Hands over what was sent before this call. Unless its type is SAMPLE_RESUME, a head is that of a stack_sample.
  void drain(const Handler& handler);

 private:
  explicit SampleFeed(jvmscope_bpf& skeleton) : skeleton_(skeleton) {}

  Result<> sample_on_every_cpu(const perf_event_attr& event, const bpf_program* program, std::string_view name);

  jvmscope_bpf& skeleton_;
  ring_buffer* ring_ = nullptr;
  const Handler* handler_ = nullptr;
  uint64_t drain_began_ns_ = 0;
  std::vector<Link> links_;
};

}  // namespace jvmscope::capture
