// Frames as text.
#pragma once

#include <string>

#include "userspace/records/samples.pb.h"

namespace jvmscope::records {

inline bool is_java(const Frame& frame) {
  return frame.kind() <= Frame::NATIVE_METHOD;
}

/// Whether a method, by its name or as it is displayed, is the JDK's and not the application's.
inline bool is_of_jdk(std::string_view method) {
  return method.starts_with("java.") || method.starts_with("jdk.") || method.starts_with("sun.");
}

/// A Java frame as a stack trace has it, "a.B.run(B.java:12)", with a ~ before a line that is approximate. Any other
/// frame by its name.
std::string display(const Frame& frame);

}  // namespace jvmscope::records
