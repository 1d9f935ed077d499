#include "userspace/capture/host_capture.hpp"

#include "userspace/base/text.hpp"
#include "userspace/host/jvms.hpp"

namespace jvmscope::capture {
namespace {

constexpr Duration sweep_period = std::chrono::milliseconds(500);

}  // namespace

HostCapture::HostCapture(std::unique_ptr<Capture> capture) : capture_(std::move(capture)) {
  capture_->outlast_processes();
}

Result<bool> HostCapture::read(const records::Sink& sink) {
  if (monotonic_ns() >= next_sweep_ns_) {
    if (std::exchange(has_new_room_, false))
      std::erase_if(refused_, [&](Pid pid) { return !host::check_is_jvm(pid) || capture_->follow(pid); });
    for (const Pid pid : lookout_.sweep()) {
      const Result<> followed = capture_->follow(pid);
      if (followed || !host::check_is_jvm(pid)) continue;
      refused_.insert(pid);
      records::Record record;
      record.set_time_ns(last_record_ns_);
      record.mutable_loss()->set_what("JVMs that could not be followed");
      record.mutable_loss()->set_count(1);
      record.mutable_loss()->set_first(valid_utf8(followed.error().message));
      sink(record);
    }
    next_sweep_ns_ = monotonic_ns() + sweep_period.count();
  }
  return capture_->read([&](const records::Record& record) {
    last_record_ns_ = record.time_ns();
    has_new_room_ |= record.has_end();
    sink(record);
  });
}

}  // namespace jvmscope::capture
