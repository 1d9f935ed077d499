#include "userspace/analysis/pause_account.hpp"

#include <algorithm>
#include <numeric>

#include "userspace/analysis/thread_pools.hpp"
#include "userspace/records/flags.hpp"

namespace jvmscope::analysis {
namespace {

using records::Pause;
using records::PauseThread;
using records::Stretch;
using Part = PauseAccount::Part;
using Use = PauseAccount::Use;

// The VM thread sleeps for up to a millisecond between looks at the threads. More than this is a wait for one of them.
constexpr int64_t polling_allowance_ns = 2'000'000;

/// Walks one lane forwards.
class Lane {
 public:
  explicit Lane(const PauseThread& thread) : thread_(&thread), start_ns_(thread.start_ns()) {}

  /// The stretch at `time_ns`, or null outside the lane. Lowers `next_change_ns` to when that changes.
  const Stretch* at(int64_t time_ns, int64_t& next_change_ns) {
    if (time_ns < start_ns_) {
      next_change_ns = std::min(next_change_ns, start_ns_);
      return nullptr;
    }
    for (; index_ < thread_->stretches_size(); start_ns_ += std::max<int64_t>(thread_->stretches(index_++).ns(), 0)) {
      const Stretch& stretch = thread_->stretches(index_);
      if (time_ns - start_ns_ >= stretch.ns()) continue;
      next_change_ns = std::min(next_change_ns, start_ns_ + stretch.ns());
      return &stretch;
    }
    return nullptr;
  }

 private:
  const PauseThread* thread_;
  int64_t start_ns_;
  int index_ = 0;
};

int64_t running_ns(const PauseThread& thread) {
  int64_t total = 0;
  for (const Stretch& stretch : thread.stretches()) total += stretch.activity() == Stretch::RUNNING ? stretch.ns() : 0;
  return total;
}

bool mentions(const records::Block& block, std::string_view text) {
  return std::ranges::any_of(block.kernel_stack(),
                             [&](const std::string& frame) { return frame.find(text) != std::string::npos; });
}

/// By a signal, a debugger or a cgroup's freezer.
bool is_suspension(const records::Block& block) {
  return std::ranges::any_of(std::array{"signal_stop", "ptrace_stop", "freezer_trap", "refrigerator"},
                             [&](const char* function) { return mentions(block, function); });
}

class Accountant {
 public:
  Accountant(const Pause& pause, int32_t pid) : pause_(pause), pid_(pid), straggler_(pause.straggler().thread()) {
    // The workers are the pool of the busiest GC thread. Other GC threads only pass through a pause, as a rule.
    const PauseThread* busiest = nullptr;
    for (const PauseThread& thread : pause.threads()) {
      const bool busier = busiest == nullptr || running_ns(thread) > running_ns(*busiest);
      if (thread.identity().kind() == records::GC && busier) busiest = &thread;
    }
    for (const PauseThread& thread : pause.threads()) {
      if (thread.identity().kind() != records::GC) {
        vm_thread_.emplace_back(thread);
      } else if (pool_of(thread.identity().name()) == pool_of(busiest->identity().name())) {
        workers_.emplace_back(thread);
        worker_running_ns_.push_back(running_ns(thread));
      } else {
        others_.emplace_back(thread);
      }
    }
  }

  PauseAccount run() {
    const int64_t wake_ns = pause_.total_ns() - pause_.waking_ns();
    for (int64_t time_ns = 0, next_ns = 0; time_ns < pause_.total_ns(); time_ns = next_ns) {
      const Part part = time_ns < pause_.reach_ns() ? Part::reach : time_ns < wake_ns ? Part::serial : Part::wake;
      next_ns = std::min(part == Part::reach    ? pause_.reach_ns()
                         : part == Part::serial ? wake_ns
                                                : INT64_MAX,
                         pause_.total_ns());
      charge_instant(part, time_ns, next_ns);
    }
    rate_workers();
    return account_;
  }

 private:
  using Stretches = std::vector<const Stretch*>;

  /// Those that are getting on with something, or would like to. A worker naps when there is nothing for it to do.
  static Stretches active(std::vector<Lane>& lanes, int64_t time_ns, int64_t& next_ns, bool naps_count = false) {
    Stretches found;
    for (Lane& lane : lanes) {
      const Stretch* stretch = lane.at(time_ns, next_ns);
      if (stretch == nullptr || stretch->activity() == Stretch::IDLE) continue;
      if (naps_count || stretch->activity() != Stretch::NAPPING) found.push_back(stretch);
    }
    return found;
  }

  void charge_instant(Part part, int64_t time_ns, int64_t& next_ns) {
    if (const Stretch* stretch = part == Part::reach ? straggler_.at(time_ns, next_ns) : nullptr) {
      if (stretch->activity() == Stretch::RUNNING) account_.straggler_ns += next_ns - time_ns;
      return charge(part, {stretch}, next_ns - time_ns);
    }
    const Stretches vm_thread = active(vm_thread_, time_ns, next_ns, true);
    const Stretches workers = active(workers_, time_ns, next_ns);
    const bool workers_run =
        std::ranges::any_of(workers, [](const Stretch* stretch) { return stretch->activity() == Stretch::RUNNING; });
    // A worker that is left waiting for a CPU after its task is done holds nothing up.
    if (!vm_thread.empty() && (!workers_run || part == Part::wake)) return charge(part, vm_thread, next_ns - time_ns);

    Stretches helpers = workers;
    if (helpers.empty()) helpers = active(workers_, time_ns, next_ns, true);
    if (helpers.empty()) helpers = active(others_, time_ns, next_ns);
    charge(part == Part::serial && !helpers.empty() ? Part::parallel : part, helpers, next_ns - time_ns);
  }

  /// Shares the time out equally.
  void charge(Part part, const Stretches& stretches, int64_t ns) {
    if (stretches.empty()) account_.ns[part][Use::unaccounted] += ns;
    for (size_t left = stretches.size(); left > 0; --left) {
      const Stretch& stretch = *stretches[left - 1];
      const int64_t share = ns / static_cast<int64_t>(left);
      ns -= share;
      const Use use = use_of(stretch, part, share);
      account_.ns[part][use] += share;
      if (use == Use::runqueue) account_.holder_ns[stretch.detail()] += share;
      if (use >= Use::blocked && block_of(stretch) != nullptr) account_.block_ns[stretch.detail()] += share;
    }
  }

  const records::Block* block_of(const Stretch& stretch) const {
    const bool known = stretch.has_detail() && std::cmp_less(stretch.detail(), pause_.blocks_size());
    return known ? &pause_.blocks(static_cast<int>(stretch.detail())) : nullptr;
  }

  Use use_of(const Stretch& stretch, Part part, int64_t ns) {
    const records::Block* block = block_of(stretch);
    switch (stretch.activity()) {
      case Stretch::RUNNING:
        return Use::running;
      case Stretch::NAPPING:
        return part != Part::reach || (polled_ns_ += ns) <= polling_allowance_ns ? Use::running : Use::unaccounted;
      case Stretch::RUNQUEUE:
        return is_rival(stretch, part) ? Use::runqueue : Use::sharing;
      case Stretch::THROTTLED:
        return Use::throttled;
      case Stretch::STOLEN:
        return Use::stolen;
      case Stretch::BLOCKED:
      case Stretch::FAULTING:
        if (block != nullptr && is_suspension(*block)) return Use::unaccounted;
        // Past memory.high a thread is put to sleep outside reclaim proper. And the first write to a clean page of a
        // mapped file faults only in order to wait for the filesystem.
        if (block != nullptr && mentions(*block, "over_high")) return Use::reclaiming;
        if (block != nullptr && mentions(*block, "page_mkwrite")) return Use::blocked;
        return stretch.activity() == Stretch::BLOCKED ? Use::blocked : Use::faulting;
      case Stretch::RECLAIMING:
        return Use::reclaiming;
      default:
        return Use::unaccounted;
    }
  }

  bool is_rival(const Stretch& stretch, Part part) const {
    if (!stretch.has_detail() || std::cmp_greater_equal(stretch.detail(), pause_.holders_size())) return false;
    const records::CpuHolder& holder = pause_.holders(static_cast<int>(stretch.detail()));
    // While the application is being woken, its threads take the CPU because they can run again.
    if (holder.pid() != pid_) return true;
    return part != Part::wake && std::ranges::none_of(pause_.threads(), [&](const PauseThread& thread) {
             return thread.identity().tid() == holder.tid();
           });
  }

  void rate_workers() {
    const auto sum =
        static_cast<double>(std::accumulate(worker_running_ns_.begin(), worker_running_ns_.end(), int64_t{0}));
    const auto parallel_ns = static_cast<double>(account_.total(Part::parallel));
    if (sum <= 0 || parallel_ns <= 0) return;
    account_.workers = std::ssize(workers_);
    const double mean = sum / static_cast<double>(account_.workers);
    account_.efficiency = std::min(mean / parallel_ns, 1.0);
    account_.imbalance = static_cast<double>(std::ranges::max(worker_running_ns_)) / mean;
  }

  const Pause& pause_;
  int32_t pid_;
  Lane straggler_;
  std::vector<Lane> vm_thread_;
  std::vector<Lane> workers_;
  std::vector<Lane> others_;
  std::vector<int64_t> worker_running_ns_;
  int64_t polled_ns_ = 0;
  PauseAccount account_;
};

bool has_huge_pages(const records::Process& process) {
  return process.huge_pages_always() || records::integer_flag(process.jvm(), "UseTransparentHugePages") == 1;
}

// The share of timer ticks that found the threads in the kernel says how much of their running was there, and the count
// of faults says how much of that can have been faults, as opposed to yielding, say.
void estimate_faults(const Pause& pause, const records::Process& process, PauseAccount& account) {
  constexpr double least_fault_ns = 250;
  constexpr double most_small_fault_ns = 50e3;
  constexpr double most_large_fault_ns = 2e6;
  constexpr double fewest_ticks_ns = 12e6;

  double running = 0;
  double ticked = 0;
  double ticked_system = 0;
  for (const PauseThread& thread : pause.threads()) {
    running += static_cast<double>(running_ns(thread));
    ticked += static_cast<double>(thread.ticked_user_ns() + thread.ticked_system_ns());
    ticked_system += static_cast<double>(thread.ticked_system_ns());
    account.minor_faults += thread.minor_faults();
    account.major_faults += thread.major_faults();
  }
  const auto minor = static_cast<double>(account.minor_faults);
  const auto major = static_cast<double>(account.major_faults);
  if (running <= 0 || minor + major <= 0) return;

  const double in_kernel = ticked >= fewest_ticks_ns ? running * ticked_system / ticked : 0;
  const bool may_be_large = in_kernel > minor * most_small_fault_ns && has_huge_pages(process);
  const double most = minor * (may_be_large ? most_large_fault_ns : most_small_fault_ns) + major * most_large_fault_ns;
  const double share =
      std::clamp(std::max(std::min(in_kernel, most), (minor + major) * least_fault_ns) / running, 0.0, 1.0);
  for (const Part part : {Part::serial, Part::parallel}) {
    const auto moved = static_cast<int64_t>(static_cast<double>(account.ns[part][Use::running]) * share);
    account.ns[part][Use::running] -= moved;
    account.ns[part][Use::faulting] += moved;
    account.estimated_fault_ns += moved;
  }
}

}  // namespace

int64_t PauseAccount::total(Part part) const {
  return std::accumulate(ns[part].begin(), ns[part].end(), int64_t{0});
}

int64_t PauseAccount::total(Use use) const {
  return std::accumulate(ns.begin(), ns.end(), int64_t{0},
                         [use](int64_t sum, const auto& part) { return sum + part[use]; });
}

std::optional<PauseAccount> account_for(const records::Record& record, const records::Process& process) {
  const Pause& pause = record.pause();
  if (pause.threads().empty() || pause.total_ns() <= 0) return std::nullopt;
  PauseAccount account = Accountant(pause, record.process().pid()).run();
  estimate_faults(pause, process, account);
  account.minor_faults += pause.straggler().thread().minor_faults();
  account.major_faults += pause.straggler().thread().major_faults();
  return account;
}

}  // namespace jvmscope::analysis
