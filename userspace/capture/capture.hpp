// Live capture: one set of kernel programs serves every followed process, and processes come and go at run time.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>

#include "userspace/base/ids.hpp"
#include "userspace/capture/followed_process.hpp"

namespace jvmscope::capture {

class Capture final : public records::Source {
 public:
  static Result<std::unique_ptr<Capture>> start(const Options& options);

  /// Follows a process, JVM or not. Capture ends when the last of these has exited.
  Result<> follow(Pid pid);

  /// Follows a process that is about to become a JVM.
  Result<> follow_launch(Pid pid, const std::optional<std::filesystem::path>& likely_libjvm);

  /// Follows every process of the host, present and future.
  Result<> follow_everything();

  /// Goes on while there is no process to follow.
  void outlast_processes() { outlasts_ = true; }

  Result<bool> read(const records::Sink& sink) override;
  void stop() override { stopping_ = true; }

 private:
  Capture(const Options& options, std::unique_ptr<KernelSide> kernel) : options_(options), kernel_(std::move(kernel)) {}

  FollowedProcess* find(Pid pid);
  FollowedProcess* find_jvm(JvmIndex index);
  void wait(int64_t until_ns);
  void drain_events();
  void drain_samples();
  void on_event(event_type type, std::span<const std::byte> bytes);
  void sample(bool everyone, bool baseline);
  void emit_losses(int64_t now_ns);

  Options options_;
  std::unique_ptr<KernelSide> kernel_;
  Emitter emitter_;
  std::map<Pid, std::unique_ptr<FollowedProcess>> processes_;

  // Detaching a probe takes the kernel tens of milliseconds, so at the end the results come first.
  std::vector<std::unique_ptr<FollowedProcess>> finished_;

  bool everything_ = false;
  bool outlasts_ = false;
  bool stopping_ = false;
  int64_t launched_ns_ = 0;
  int64_t next_sample_ns_ = 0;
  int64_t end_ns_ = INT64_MAX;
  std::array<uint64_t, LOSS_COUNT> reported_losses_{};
};

}  // namespace jvmscope::capture
