#include "userspace/view/verdict_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "userspace/records/flags.hpp"
#include "userspace/records/release.hpp"
#include "userspace/view/units.hpp"

namespace jvmscope::view {
namespace {

using analysis::PauseAccount;
using Use = PauseAccount::Use;

constexpr int64_t noticeable_operation_ns = 10'000'000;
constexpr int64_t noticeable_overtaking_ns = 1'000'000;

struct Case {
  int32_t pid;
  const records::Pause& pause;
  const records::Process& process;
  const analysis::Explanation& explanation;

  const PauseAccount& account() const { return explanation.account; }
  std::string cause_time() const { return format_duration(explanation.cause_ns); }

  std::string work() const {
    return fmt::format("{} took {}", pause.has_collection() ? "GC work" : "the operation",
                       format_duration(explanation.work_ns));
  }

  /// Empty unless that is a good part of the pause.
  std::string overtaking() const {
    const int64_t ns = account().overtaken_ns();
    if (ns < noticeable_overtaking_ns || ns * 4 < pause.total_ns()) return "";
    return fmt::format("; then the VM thread waited {} for a CPU, behind threads that it had already woken",
                       format_duration(ns));
  }

  /// The threads that lost the most time to one use.
  std::string victims(Use use) const {
    const auto in = [&](PauseAccount::Part part) { return account().ns[part][use]; };
    const int64_t serial_ns = in(PauseAccount::serial) + in(PauseAccount::wake);
    if (in(PauseAccount::reach) > std::max(serial_ns, in(PauseAccount::parallel)) && pause.has_straggler()) {
      return fmt::format("\"{}\", the last thread to reach the safepoint,",
                         pause.straggler().thread().identity().name());
    }
    if (in(PauseAccount::parallel) <= serial_ns || account().workers == 0) return "the VM thread";
    return account().workers == 1 ? "the GC worker" : fmt::format("the {} GC workers", account().workers);
  }

  std::string holder_name(uint32_t index) const {
    const records::CpuHolder& holder = pause.holders(static_cast<int>(index));
    if (holder.pid() == pid) return fmt::format("this JVM's \"{}\"", holder.thread());
    if (holder.process() == holder.thread()) return fmt::format("{} ({})", holder.process(), pid_text(holder));
    return fmt::format("{} ({}, thread \"{}\")", holder.process(), pid_text(holder), holder.thread());
  }

  std::optional<int64_t> flag(std::string_view name) const { return records::integer_flag(process.jvm(), name); }

  const records::Block* longest_block() const {
    const auto blocks = longest_first(account().block_ns);
    return blocks.empty() ? nullptr : &pause.blocks(static_cast<int>(blocks.front().first));
  }
};

VerdictText gc_work(const Case& c) {
  std::string evidence = c.work();
  if (c.account().efficiency && c.account().workers > 1) {
    evidence += fmt::format("; the {} workers ran for {:.0f}% of their {}", c.account().workers,
                            *c.account().efficiency * 100, format_duration(c.account().total(PauseAccount::parallel)));
  }
  return {evidence + c.overtaking(), ""};
}

VerdictText vm_operation(const Case& c) {
  const std::string& operation = c.pause.operation();
  VerdictText text{fmt::format("{} took {}", operation.empty() ? "the operation" : operation, c.cause_time()), ""};
  if (c.pause.has_requester()) text.evidence += fmt::format(", at the request of \"{}\"", c.pause.requester().name());
  text.evidence += c.overtaking();
  if (c.explanation.work_ns < noticeable_operation_ns) return text;

  if (operation == "ThreadDump" || operation == "PrintThreads" || operation.ends_with("StackTraces") ||
      operation == "FindDeadlocks") {
    text.advice = "take thread dumps less often, or with `jvmscope stacks`, which stops nothing";
  } else if (operation.ends_with("Bias")) {
    text.advice = "run with -XX:-UseBiasedLocking";
  } else if (operation != "Cleanup" && operation != "ICBufferFull") {  // Those are the JVM's own housekeeping.
    text.advice =
        fmt::format("find out why {} is asked for, and have it done less often", operation.empty() ? "it" : operation);
  }
  return text;
}

VerdictText slow_thread(const Case& c) {
  const records::Straggler& straggler = c.pause.straggler();
  const bool in_java = straggler.has_java_frame() && std::cmp_less(straggler.java_frame(), straggler.stack_size());
  const std::string place = in_java ? " in " + straggler.stack(static_cast<int>(straggler.java_frame())) : "";
  VerdictText text{fmt::format("\"{}\" ran for {}{} while the others waited at the safepoint; {}",
                               straggler.thread().identity().name(), c.cause_time(), place, c.work()),
                   "look there for a large array being copied or cleared, or a long loop, and split it up"};
  if (in_java && straggler.java_frame() == 0 && c.flag("UseCountedLoopSafepoints") != 1) {
    // Without strip mining, which came with JDK 10, the flag costs a poll in every iteration.
    const bool strip_mines = release_of(c.process.jvm()).value_or(10) >= 10;
    text.advice = fmt::format(
        "a loop that counts with an int has no safepoint poll: {}",
        strip_mines ? "run with -XX:+UseCountedLoopSafepoints -XX:LoopStripMiningIter=1000" : "count with a long");
  }
  return text;
}

VerdictText cpu_starved(const Case& c) {
  constexpr size_t named_holders = 3;
  const int64_t stolen_ns = c.account().total(Use::stolen);
  if (stolen_ns > c.account().total(Use::runqueue)) {
    return {fmt::format("the hypervisor or interrupts took the CPU from {} for {}; {}", c.victims(Use::stolen),
                        format_duration(stolen_ns), c.work()),
            "move to a machine whose CPUs are not shared with other guests"};
  }
  // Threads of one name are one rival.
  std::map<std::string, uint32_t> first_named;
  std::map<uint32_t, int64_t> rival_ns;
  for (const auto& [index, ns] : c.account().holder_ns)
    rival_ns[first_named.try_emplace(c.holder_name(index), index).first->second] += ns;
  std::vector<std::string> holders;
  const auto longest = longest_first(rival_ns);
  for (const auto& [index, ns] : std::span(longest).first(std::min(longest.size(), named_holders)))
    holders.push_back(fmt::format("{} for {}", c.holder_name(index), format_duration(ns)));
  const bool own = c.pause.holders(static_cast<int>(longest.front().first)).pid() == c.pid;
  return {fmt::format("{} waited {} for a CPU, held by {}; {}", c.victims(Use::runqueue), c.cause_time(),
                      fmt::join(holders, ", "), c.work()),
          own ? "give the JVM more CPUs: its compilers and native code go on running during a pause"
              : "move those processes to other CPUs, or give the JVM a larger CPU weight"};
}

VerdictText throttled(const Case& c) {
  const std::string quota = c.pause.has_quota() ? fmt::format("the CPU quota of cgroup {} ({:.3g} CPUs)",
                                                              c.pause.quota().cgroup(), c.pause.quota().cpus())
                                                : "the cgroup's CPU quota";
  return {fmt::format("{} held {} back for {}; {}", quota, c.victims(Use::throttled), c.cause_time(), c.work()),
          c.account().workers > 1 ? "raise the quota, or lower -XX:ParallelGCThreads" : "raise the quota"};
}

/// The first frame that says more than that the thread is asleep.
std::string kernel_place(const records::Block& block) {
  const auto frame = std::ranges::find_if(
      block.kernel_stack(), [](const std::string& name) { return name.find("schedule") == std::string::npos; });
  return frame == block.kernel_stack().end() ? "" : " in the kernel's " + *frame;
}

VerdictText blocked_io(const Case& c) {
  const records::Block* block = c.longest_block();
  const std::string file = block != nullptr ? block->file() : "";
  VerdictText text{
      fmt::format("{} blocked for {}{}{}; {}", c.victims(Use::blocked), c.cause_time(),
                  file.empty() ? "" : " on " + file, block != nullptr ? kernel_place(*block) : "", c.work()),
      "see with --explain where in the kernel it waited"};
  if (file.find("/hsperfdata_") != std::string::npos) {
    text.advice = "run with -XX:+PerfDisableSharedMem, or mount a tmpfs on /tmp";
  } else if (!file.empty()) {
    const bool logs_asynchronously = c.flag("AsyncLogBufferSize").has_value();
    text.advice = logs_asynchronously ? "if that is the JVM's log, add -Xlog:async"
                                      : "if that is the GC log, write it to a tmpfs";
  }
  return text;
}

VerdictText page_faults(const Case& c) {
  const PauseAccount& account = c.account();
  const records::Block* block = c.longest_block();
  const bool estimated = account.estimated_fault_ns * 10 > c.explanation.cause_ns;
  const bool on_file = !estimated && block != nullptr && !block->file().empty();
  VerdictText text{fmt::format("{} minor and {} major page faults{} cost {} {}{}; {}", account.minor_faults,
                               account.major_faults, on_file ? " on " + block->file() : "", c.victims(Use::faulting),
                               estimated ? "an estimated " : "", c.cause_time(), c.work()),
                   "set -Xms to -Xmx and add -XX:+AlwaysPreTouch, so that the heap is touched at start-up"};
  if (on_file) {
    text.advice = "keep that file in memory, or read it with calls and not through a mapping";
  } else if (account.major_faults > 0 && (!estimated || account.major_faults * 10 > account.minor_faults)) {
    text.advice = "the heap was swapped out: turn swap off for this JVM, or give it more memory";
  }
  return text;
}

VerdictText reclaim(const Case& c) {
  const bool limited = c.pause.has_memory_limit();
  const std::string why = limited ? fmt::format("the memory limit of cgroup {} ({})", c.pause.memory_limit().cgroup(),
                                                format_bytes(c.pause.memory_limit().bytes()))
                                  : "a shortage of free memory on the host";
  return {fmt::format("{} cost {} {} in reclaiming pages and faulting them in; {}", why, c.victims(Use::reclaiming),
                      c.cause_time(), c.work()),
          limited ? "raise the limit, or lower -Xmx" : "free memory on the host, or raise vm.min_free_kbytes"};
}

VerdictText unexplained(const Case& c) {
  const records::Block* block = c.longest_block();
  return {fmt::format("no known cause accounts for the {} of delay: for {} no thread of the pause was at work{}; {}",
                      c.cause_time(), format_duration(c.account().total(Use::unaccounted)),
                      block != nullptr ? ", and the longest wait was" + kernel_place(*block) : "", c.work()),
          ""};
}

}  // namespace

VerdictText put_in_words(const records::Record& record, const records::Process& process,
                         const analysis::Explanation& explanation) {
  // In the order of Verdict.
  constexpr std::array writers{gc_work,    vm_operation, slow_thread, cpu_starved, throttled,
                               blocked_io, page_faults,  reclaim,     unexplained};
  return writers.at(static_cast<size_t>(explanation.verdict))(
      {record.process().pid(), record.pause(), process, explanation});
}

std::string pid_text(const records::CpuHolder& holder) {
  return holder.pid() == 0 ? "in another pid namespace" : fmt::format("pid {}", holder.pid());
}

std::vector<std::pair<uint32_t, int64_t>> longest_first(const std::map<uint32_t, int64_t>& times) {
  std::vector<std::pair<uint32_t, int64_t>> sorted(times.begin(), times.end());
  std::ranges::stable_sort(sorted, std::greater(), &std::pair<uint32_t, int64_t>::second);
  return sorted;
}

}  // namespace jvmscope::view
