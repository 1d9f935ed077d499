// Reads the feature release out of a JVM's version.
#pragma once

#include <charconv>
#include <optional>

#include "userspace/records/process.pb.h"

namespace jvmscope::records {

/// 8 for "1.8.0_472". Nothing if the source does not say.
inline std::optional<int> release_of(const Jvm& jvm) {
  std::string_view version = jvm.version();
  if (version.starts_with("1.")) version.remove_prefix(2);
  int release = 0;
  std::from_chars(version.begin(), version.end(), release);
  return release > 0 ? std::optional(release) : std::nullopt;
}

}  // namespace jvmscope::records
