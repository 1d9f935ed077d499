#include "userspace/capture/capture.hpp"

#include <poll.h>

#include <algorithm>

namespace jvmscope::capture {
namespace {

using namespace std::chrono_literals;

constexpr Duration drain_period = 100ms;
constexpr Duration start_up_period = 2ms;

constexpr std::array<std::string_view, LOSS_COUNT> loss_names{
    "threads that were not followed, past the limit of 65,536",
    "exits of threads, with their last moments",
    "names and allocated bytes of exiting threads",
    "blocks whose Java state could not be read, counted as waiting",
    "details of pauses, which are left without threads, phases and verdict",
    "safepoints, which are missing from every count and total",
    "concurrent phases and allocation stalls",
    "samples of stacks, which came faster than they could be unwound",
};

}  // namespace

Result<std::unique_ptr<Capture>> Capture::start(const Options& options) {
  auto kernel = TRY(KernelSide::load(options));
  return std::unique_ptr<Capture>(new Capture(options, std::move(kernel)));
}

Result<> Capture::follow(Pid pid) {
  if (processes_.contains(pid)) return {};
  auto process = TRY(FollowedProcess::create(*kernel_, emitter_, pid));
  TRY(process->watch_for_exit());
  TRY(process->look_for_jvm());
  if (process->jvm_index() == 0) TRY(kernel_->adopt(pid, 0));
  processes_.emplace(pid, std::move(process));
  return {};
}

Result<> Capture::follow_launch(Pid pid, const std::optional<std::filesystem::path>& likely_libjvm) {
  launched_ns_ = monotonic_ns();
  if (kernel_->census() != nullptr) kernel_->census()->expect_launch();
  TRY(follow(pid));
  return processes_.at(pid)->expect_jvm(likely_libjvm);
}

Result<> Capture::follow_everything() {
  everything_ = true;
  return kernel_->adopt_everything();
}

FollowedProcess* Capture::find(Pid pid) {
  if (const auto found = processes_.find(pid); found != processes_.end()) return found->second.get();
  if (!everything_) return nullptr;
  auto process = FollowedProcess::create(*kernel_, emitter_, pid);
  if (!process) return nullptr;
  (*process)->look_for_jvm();  // Past the limit, a JVM is followed as any other process is.
  return (processes_[pid] = *std::move(process)).get();
}

FollowedProcess* Capture::find_jvm(JvmIndex index) {
  const auto found = std::ranges::find(processes_, index, [](const auto& entry) { return entry.second->jvm_index(); });
  return found == processes_.end() ? nullptr : found->second.get();
}

Result<bool> Capture::read(const records::Sink& sink) {
  emitter_.set_sink(sink);
  const bool first = next_sample_ns_ == 0;
  if (!first && !stopping_) wait(std::min(next_sample_ns_, end_ns_));
  for (const auto& [pid, process] : processes_) process->catch_up();
  const int64_t now_ns = monotonic_ns();
  drain_events();
  if (first) {
    next_sample_ns_ = now_ns;
    if (options_.duration) end_ns_ = now_ns + options_.duration->count();
  }
  const bool last = stopping_ || now_ns >= end_ns_;
  const bool due = now_ns >= next_sample_ns_;
  // After a stall, such as a blocked pipe, the missed samples are not made up for.
  if (due) next_sample_ns_ += ((now_ns - next_sample_ns_) / options_.interval.count() + 1) * options_.interval.count();
  for (const auto& [pid, process] : processes_) process->emit_stacks(now_ns, false);
  sample(due || last, first);

  if (!last && (everything_ || outlasts_ || !processes_.empty())) {
    finished_.clear();
    return true;
  }
  for (const auto& [pid, process] : processes_) process->emit_end(false, monotonic_ns());
  return false;
}

void Capture::wait(int64_t until_ns) {
  Duration longest = drain_period;
  // What a JVM did last cannot be unwound once it is gone. Of a launched one, that is kept to a small part of its life.
  if (options_.sampling.recorded()) {
    if (!options_.sampling.is_light()) longest /= 2;
    longest = std::clamp<Duration>(Duration(monotonic_ns() - launched_ns_) / 400, 4ms, longest);
  }
  std::vector<pollfd> waits{{kernel_->events_fd(), POLLIN, 0}, {options_.wake_fd, POLLIN, 0}};
  if (const SampleFeed* samples = kernel_->samples()) waits.push_back({samples->fd(), POLLIN, 0});
  for (const auto& [pid, process] : processes_) {
    if (process->pidfd()) waits.push_back({process->pidfd().get(), POLLIN, 0});
    if (process->is_starting()) longest = start_up_period;
  }
  const timespec timeout{0, std::clamp(Duration(until_ns - monotonic_ns()), 0ns, longest).count()};
  ppoll(waits.data(), waits.size(), &timeout, nullptr);
}

void Capture::drain_events() {
  kernel_->drain_events(std::bind_front(&Capture::on_event, this));
  drain_samples();
  for (const auto& [pid, process] : processes_) process->emit_pauses();
}

void Capture::drain_samples() {
  if (kernel_->samples() == nullptr) return;
  kernel_->samples()->drain([&](const sample_head& head) {
    FollowedProcess* process = find_jvm(head.jvm);
    if (process != nullptr && process->sampler() != nullptr) process->sampler()->add(head);
  });
}

void Capture::on_event(event_type type, std::span<const std::byte> bytes) {
  switch (type) {
    case EVENT_THREAD_EXIT: {
      const auto slot = copy_of<thread_slot>(bytes.subspan(offsetof(thread_exit_event, slot)));
      if (const auto found = processes_.find(Pid{slot.pid}); found != processes_.end())
        found->second->threads().on_exit(slot);
      break;
    }
    case EVENT_JAVA_EXIT: {
      const auto event = copy_of<java_exit_event>(bytes);
      if (const auto found = processes_.find(Pid{event.pid}); found != processes_.end())
        found->second->threads().on_java_exit(event);
      break;
    }
    case EVENT_TENANCY:
      for (const auto& [pid, process] : processes_) process->pauses().add(copy_of<tenancy_event>(bytes));
      break;
    default:
      if (FollowedProcess* process = find_jvm(copy_of<event_origin>(bytes).jvm)) process->pauses().add(type, bytes);
  }
}

// Samples every process, or only those that have exited.
void Capture::sample(bool everyone, bool baseline) {
  const auto is_due = [&](const auto& entry) {
    return everyone || (entry.second->pidfd() && host::has_exited(entry.second->pidfd()));
  };
  if (!everyone && std::ranges::none_of(processes_, is_due)) return;

  for (const SlotIndex index : kernel_->take_changed()) {
    const thread_slot slot = kernel_->read_slot(index);
    FollowedProcess* process = slot.vacant == 0 ? find(Pid{slot.pid}) : nullptr;
    if (process != nullptr) process->threads().on_change(index, slot.serial);
  }
  std::vector<Pid> due;
  for (const auto& entry : processes_) {
    if (!is_due(entry)) continue;
    due.push_back(entry.first);
    entry.second->prepare_sample();
  }
  drain_events();

  const int64_t now_ns = monotonic_ns();
  emit_losses(now_ns);
  for (const Pid pid : due) {
    if (processes_.at(pid)->emit_sample(now_ns, baseline)) continue;
    finished_.push_back(std::move(processes_.extract(pid).mapped()));
    finished_.back()->emit_end(true, now_ns);
  }
}

// The kernel side counts losses for all processes together, so the record names none.
void Capture::emit_losses(int64_t now_ns) {
  for (size_t type = 0; type < LOSS_COUNT; ++type) {
    const uint64_t total = kernel_->losses(static_cast<loss_type>(type));
    const uint64_t count = total - std::exchange(reported_losses_[type], total);
    if (count == 0) continue;
    records::Record record;
    record.mutable_loss()->set_what(std::string(loss_names[type]));
    record.mutable_loss()->set_count(static_cast<int64_t>(count));
    record.mutable_loss()->set_hides_pauses(type == LOSS_SAFEPOINTS);
    emitter_.emit(record, now_ns);
  }
}

}  // namespace jvmscope::capture
