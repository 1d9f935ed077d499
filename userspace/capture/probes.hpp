// The uprobes on one process.
#pragma once

#include <memory>
#include <vector>

#include "symbolizer/probe_points.hpp"
#include "userspace/base/ids.hpp"

struct bpf_link;
struct jvmscope_bpf;

namespace jvmscope::capture {

/// Chooses how the skeleton's uprobe programs will attach, which must be done before they are loaded.
void prepare_probe_programs(const jvmscope_bpf& skeleton);

class Probes {
 public:
  /// They fire for that process alone. It need not have loaded the library yet.
  static Result<std::unique_ptr<Probes>> attach(const jvmscope_bpf& skeleton, Pid pid,
                                                const symbolizer::ElfFile& library,
                                                const std::vector<symbolizer::ProbePoints::Site>& sites);

  Probes(const Probes&) = delete;
  Probes& operator=(const Probes&) = delete;
  ~Probes();

 private:
  Probes() = default;

  // One or the other, as the kernel allows.
  std::vector<Descriptor> links_;
  std::vector<std::unique_ptr<bpf_link, int (*)(bpf_link*)>> perf_event_links_;
};

}  // namespace jvmscope::capture
