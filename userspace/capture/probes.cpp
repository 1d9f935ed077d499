#include "userspace/capture/probes.hpp"

#include <asm/ptrace.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <bit>
#include <thread>

#include "bpf/abi/jvm.h"
#include "bpf/abi/samples.h"
#include "bpf/skeletons/jvmscope.skel.h"
#include "userspace/capture/requirements.hpp"

namespace jvmscope::capture {
namespace {

using symbolizer::Moment;
using Site = symbolizer::ProbePoints::Site;

// Removing a uprobe that is a perf event takes up to a tenth of a second, and they go one at a time. The links of Linux
// 6.6 go all at once. Debian 12's libbpf and headers are older than those, so the system call is made here.
constexpr auto uprobe_multi = static_cast<bpf_attach_type>(48);

struct UprobeMultiAttributes {
  uint32_t program = 0;
  uint32_t target = 0;
  uint32_t attach_type = uprobe_multi;
  uint32_t link_flags = 0;
  const char* path = nullptr;
  const uint64_t* offsets = nullptr;
  const uint64_t* semaphores = nullptr;
  const uint64_t* cookies = nullptr;
  uint32_t count = 1;
  uint32_t flags = 0;
  int32_t pid = 0;
  uint32_t padding = 0;
};

Descriptor create_link(int program, Pid pid, const std::string& path, uint64_t offset, uint64_t cookie) {
  const UprobeMultiAttributes attributes{.program = static_cast<uint32_t>(program),
                                         .path = path.c_str(),
                                         .offsets = &offset,
                                         .cookies = &cookie,
                                         .pid = number(pid)};
  return Descriptor(static_cast<int>(syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof attributes)));
}

// At first these links fired only for the one thread whose id was given. The fix also began to refuse a negative pid.
bool kernel_has_working_links() {
  const std::array<bpf_insn, 2> return_0{{{BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 0}, {BPF_JMP | BPF_EXIT, 0, 0, 0, 0}}};
  bpf_prog_load_opts options{};
  options.sz = sizeof options;
  options.expected_attach_type = uprobe_multi;
  const Descriptor program(
      bpf_prog_load(BPF_PROG_TYPE_KPROBE, nullptr, "GPL", return_0.data(), return_0.size(), &options));
  const auto error_for = [&](int pid) { return create_link(program.get(), Pid{pid}, "/", 0, 0) ? 0 : errno; };
  return program && error_for(0) == EBADF && error_for(-1) == EINVAL;
}

/// In the order of Moment.
auto programs_of(const jvmscope_bpf& skeleton) {
  const auto& all = skeleton.progs;
  const std::array programs{
      all.at_java_exit,
      all.sample_allocation,
      all.at_tlab_taken,
      all.at_tlab_bypassed,
      all.at_tlab_given_up,
      all.at_jvm_ending,
      all.at_evacuation,
      all.at_heap_made_parsable,
      all.at_eden_emptied,
      all.at_full_collection_phase,
      all.at_pause_name,
      all.at_phase_end,
      all.at_phase_begin,
      all.at_concurrent_end,
      all.at_concurrent_begin,
      all.at_stall_end,
      all.at_stall_end_with_timer,
      all.at_allocation_failure,
      all.at_pacing,
      all.at_heap_counted,
      all.at_collected,
      all.at_g1_timer,
      all.at_card_scan_end,
      all.at_card_scan_begin,
      all.at_request,
      all.at_safepoint_end,
      all.at_operation_end,
      all.at_operation_begin,
      all.at_named_operation_begin,
      all.at_synchronized,
      all.at_safepoint_begin,
  };
  static_assert(programs.size() == static_cast<size_t>(Moment::safepoint_begin) + 1);
  return programs;
}

Result<uint64_t> cookie_for(const symbolizer::Operand& operand) {
  // As struct pt_regs has them.
  constexpr std::array<std::string_view, 20> registers{"r15", "r14", "r13", "r12", "rbp", "rbx", "r11",
                                                       "r10", "r9",  "r8",  "rax", "rcx", "rdx", "rsi",
                                                       "rdi", "",    "",    "",    "",    "rsp"};
  static_assert(offsetof(pt_regs, rsp) == (registers.size() - 1) * sizeof(uint64_t));
  const auto* found = std::ranges::find(registers, operand.register_name);
  if (found == registers.end()) return fail("a probe has its argument in {}", operand.register_name);
  const auto offset = static_cast<__u16>((found - registers.begin()) * sizeof(uint64_t));
  return std::bit_cast<uint64_t>(
      probe_argument{operand.displacement.value_or(0), offset, operand.displacement.has_value()});
}

}  // namespace

void prepare_probe_programs(const jvmscope_bpf& skeleton) {
  if (!kernel_has_working_links()) return;
  for (bpf_program* program : programs_of(skeleton)) bpf_program__set_expected_attach_type(program, uprobe_multi);
}

Result<std::unique_ptr<Probes>> Probes::attach(const jvmscope_bpf& skeleton, Pid pid,
                                               const symbolizer::ElfFile& library, const std::vector<Site>& sites) {
  if (!sites.empty()) TRY(check_uprobes());
  std::vector<Site> ordered = sites;
  std::ranges::stable_sort(ordered, {}, &Site::moment);

  std::unique_ptr<Probes> probes(new Probes);
  const std::string path = library.file().path();
  for (const Site& site : ordered) {
    const bpf_program* program = programs_of(skeleton).at(static_cast<size_t>(site.moment));
    bpf_uprobe_opts options{};
    options.sz = sizeof options;
    options.bpf_cookie = TRY(cookie_for(site.argument));
    const bool attached =
        bpf_program__expected_attach_type(program) == uprobe_multi
            ? static_cast<bool>(probes->links_.emplace_back(
                  create_link(bpf_program__fd(program), pid, path, site.file_offset, options.bpf_cookie)))
            : probes->perf_event_links_.emplace_back(
                  bpf_program__attach_uprobe_opts(program, number(pid), path.c_str(), site.file_offset, &options),
                  bpf_link__destroy) != nullptr;
    if (!attached) return fail_errno("cannot attach a probe to process {}{}", number(pid), advice_on_refusal());
  }
  return probes;
}

Probes::~Probes() {
  // Each close waits for a grace period of the kernel's, and they can all wait for the same one.
  std::vector<std::jthread> closers;
  closers.reserve(links_.size());
  for (Descriptor& link : links_) closers.emplace_back([&link] { link = {}; });
}

}  // namespace jvmscope::capture
