// The losses that stand for a damaged part of a recording. Any other takes one kind of event, and these take every
// kind.
#pragma once

#include "userspace/records/record.pb.h"

namespace jvmscope::records {

inline constexpr const char* damaged_bytes = "damaged or cut-off bytes in the recording";
inline constexpr const char* unreadable_frames = "frames of the recording with unreadable records";

inline bool is_damage(const Loss& loss) {
  return loss.what() == damaged_bytes || loss.what() == unreadable_frames;
}

}  // namespace jvmscope::records
