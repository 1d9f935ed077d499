// Recordings of hours, made by repeating a short one of a real JVM.
#pragma once

#include <chrono>
#include <string>

namespace jvmscope::bench {

/// Writes the recording `from`, which lasts `length`, so many times over, with a frame for each second as `record`
/// does.
void repeat_recording(const std::string& from, std::chrono::seconds length, int64_t times, const std::string& to);

}  // namespace jvmscope::bench
