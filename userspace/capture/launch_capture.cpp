#include "userspace/capture/launch_capture.hpp"

#include "userspace/host/jvms.hpp"

namespace jvmscope::capture {

Result<std::unique_ptr<LaunchCapture>> LaunchCapture::start(std::unique_ptr<Capture> capture, host::Launch& launch) {
  TRY(capture->follow_launch(launch.pid(), launch.likely_libjvm()));
  return std::unique_ptr<LaunchCapture>(new LaunchCapture(std::move(capture), launch));
}

Result<bool> LaunchCapture::read(const records::Sink& sink) {
  if (released_ && !jvms_.contains(launch_.pid())) {
    for (const Pid pid : host::find_jvms_under(launch_.pid())) {
      // One that is gone already is no reason to stop watching the others.
      if (jvms_.insert(pid).second) capture_->follow(pid);
    }
  }
  const bool more = TRY(capture_->read(sink));
  if (more && !std::exchange(released_, true)) TRY(launch_.release());
  return more;
}

}  // namespace jvmscope::capture
