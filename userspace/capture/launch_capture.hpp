// Captures a command from its start. If it is a script, the JVMs that it starts are followed as they appear.
#pragma once

#include <set>

#include "userspace/capture/capture.hpp"
#include "userspace/host/launch.hpp"

namespace jvmscope::capture {

class LaunchCapture final : public records::Source {
 public:
  /// The first `read` releases the launch, which must outlive the result.
  static Result<std::unique_ptr<LaunchCapture>> start(std::unique_ptr<Capture> capture, host::Launch& launch);

  Result<bool> read(const records::Sink& sink) override;
  void stop() override { capture_->stop(); }

 private:
  LaunchCapture(std::unique_ptr<Capture> capture, host::Launch& launch)
      : capture_(std::move(capture)), launch_(launch) {}

  std::unique_ptr<Capture> capture_;
  host::Launch& launch_;
  bool released_ = false;
  std::set<Pid> jvms_;
};

}  // namespace jvmscope::capture
