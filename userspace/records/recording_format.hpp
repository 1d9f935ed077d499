// The layout of a .jvms file, shared by its writer and its reader. docs/reference/record.md describes it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace jvmscope::records {

inline constexpr uint32_t format_version = 1;

/// The start of the file. It is a skippable zstd frame, so `zstd -d` unpacks a recording.
struct RecordingHeader {
  uint32_t skippable_magic = 0x184D2A5A;
  uint32_t payload_size = 12;
  std::array<char, 8> signature = {'J', 'V', 'M', 'S', 'C', 'O', 'P', 'E'};
  uint32_t version = format_version;
};

/// No frame is larger, packed or unpacked. The reader takes one that claims to be for damage.
inline constexpr size_t max_frame_bytes = size_t{64} << 20;

}  // namespace jvmscope::records
