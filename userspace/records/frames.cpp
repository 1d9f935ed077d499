#include "userspace/records/frames.hpp"

#include <fmt/core.h>

namespace jvmscope::records {

std::string display(const Frame& frame) {
  if (!is_java(frame)) return frame.name();
  if (frame.kind() == Frame::NATIVE_METHOD) return frame.name() + "(Native Method)";
  if (frame.file().empty()) return frame.name() + "(Unknown Source)";
  if (frame.line() == 0) return fmt::format("{}({})", frame.name(), frame.file());
  return fmt::format("{}({}:{}{})", frame.name(), frame.file(), frame.approximate() ? "~" : "", frame.line());
}

}  // namespace jvmscope::records
