// The capture of every JVM on the host: those that run now, and those that start later. It has no end of its own.
#pragma once

#include <set>

#include "userspace/capture/capture.hpp"
#include "userspace/host/jvm_lookout.hpp"

namespace jvmscope::capture {

class HostCapture final : public records::Source {
 public:
  explicit HostCapture(std::unique_ptr<Capture> capture);

  Result<bool> read(const records::Sink& sink) override;
  void stop() override { capture_->stop(); }

 private:
  std::unique_ptr<Capture> capture_;
  host::JvmLookout lookout_;
  std::set<Pid> refused_;  // They are tried again when another JVM has made room.
  bool has_new_room_ = false;
  int64_t next_sweep_ns_ = 0;
  int64_t last_record_ns_ = Calendar().from_monotonic(monotonic_ns());
};

}  // namespace jvmscope::capture
