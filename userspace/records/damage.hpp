// The losses that stand for a damaged or missing part of a recording. Any other takes one kind of event, and these take
// every kind. A recording that was cut from another holds their words, so those cannot change.
#pragma once

#include "userspace/records/record.pb.h"

namespace jvmscope::records {

inline constexpr const char* damaged_bytes = "damaged or cut-off bytes in the recording";
inline constexpr const char* unreadable_frames = "frames of the recording with unreadable records";
inline constexpr const char* missing_ends = "ends of processes: their recorder was killed, or is still running";

inline bool is_damage(const Loss& loss) {
  return loss.what() == damaged_bytes || loss.what() == unreadable_frames || loss.what() == missing_ends;
}

}  // namespace jvmscope::records
