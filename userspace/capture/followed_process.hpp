// One process that is being captured, and the records that it yields.
#pragma once

#include "userspace/capture/cards/card_watch.hpp"
#include "userspace/capture/clock.hpp"
#include "userspace/capture/pause_recorder.hpp"
#include "userspace/capture/placement_watch.hpp"
#include "userspace/capture/sampling/jvm_sampler.hpp"
#include "userspace/capture/thread_tracker.hpp"
#include "userspace/host/process.hpp"
#include "userspace/records/source.hpp"

namespace jvmscope::capture {

/// Stamps records and hands them to the sink of the `read` in progress.
class Emitter {
 public:
  void set_sink(const records::Sink& sink) { sink_ = &sink; }
  const Calendar& calendar() const { return calendar_; }

  /// A record that would come before the last one takes its time, which keeps them in order.
  void emit(records::Record& record, int64_t monotonic_ns) {
    last_ns_ = std::max(last_ns_, monotonic_ns);
    record.set_time_ns(calendar_.from_monotonic(last_ns_));
    (*sink_)(record);
  }

 private:
  const records::Sink* sink_ = nullptr;
  Calendar calendar_;
  int64_t last_ns_ = 0;
};

class FollowedProcess {
 public:
  static Result<std::unique_ptr<FollowedProcess>> create(KernelSide& kernel, Emitter& emitter, Pid pid);

  /// Attaches to its JVM, if it has one that can be read by now. Fails if the kernel side has no room for it.
  Result<> look_for_jvm();

  /// The process is a JVM, or is about to become one, perhaps with this library.
  Result<> expect_jvm(const std::optional<std::filesystem::path>& libjvm);

  /// Whether a JVM is starting in it, and should be looked at every few milliseconds.
  bool is_starting() const;

  /// Attaches to its JVM if it has one by now, and emits its description if that is news.
  void catch_up();

  const Descriptor& pidfd() const { return pidfd_; }
  Result<> watch_for_exit();

  JvmIndex jvm_index() const { return jvm_ ? jvm_->index() : 0; }
  ThreadTracker& threads() { return threads_; }

  PauseRecorder& pauses() { return pauses_; }

  /// What to do about a safepoint that has been going on for long.
  enum class Unfinished { wait, notice, close };

  /// Call it after each drain of the events.
  void emit_pauses(Unfinished unfinished = Unfinished::wait);

  /// Null unless its stacks are being sampled.
  JvmSampler* sampler() { return sampler_ ? sampler_->get() : nullptr; }

  /// Emits the samples that have been drained, which must be all up to `now_ns`.
  void emit_stacks(int64_t now_ns, bool last);

  /// The two steps of ThreadTracker. `emit_sample` returns false if the process has exited.
  void prepare_sample();
  bool emit_sample(int64_t now_ns, bool baseline);

  void emit_loss(std::string_view what, int64_t count, int64_t now_ns);
  void emit_end(bool exited, int64_t now_ns);

 private:
  FollowedProcess(KernelSide& kernel, Emitter& emitter, Pid pid)
      : kernel_(kernel), emitter_(emitter), pid_(pid), threads_(kernel), pauses_(pid, kernel.kernel_symbols()) {}

  records::Record new_record() const;
  void emit_description();
  void name_own_holders(records::Pause& pause) const;
  void notice_unseen_safepoint();
  void emit_memory(int64_t now_ns, bool last);
  void emit_census(int64_t now_ns, bool last);

  KernelSide& kernel_;
  Emitter& emitter_;
  Pid pid_;
  Descriptor pidfd_;
  records::ProcessId id_;
  std::string command_;
  Result<host::ProcessStat> stat_;  // Of the sample that is being taken.
  std::optional<host::Owner> owner_;

  std::unique_ptr<JvmTarget> jvm_;
  ThreadTracker threads_;
  PauseRecorder pauses_;
  Result<std::unique_ptr<JvmSampler>> sampler_;
  Result<std::unique_ptr<CensusTaker::Count>> census_;
  std::unique_ptr<CardWatch> cards_;
  std::optional<PlacementWatch> placement_;

  int64_t followed_ns_ = monotonic_ns();
  int64_t sampled_ns_ = 0;
  int64_t complete_sample_ns_ = 0;
  bool description_due_ = true;
  bool described_jvm_ = false;
  bool exited_ = false;
  bool noticed_unseen_safepoint_ = false;
  bool described_replacement_ = false;
};

}  // namespace jvmscope::capture
