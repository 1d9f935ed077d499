// Looks a JVM's -XX flags up.
#pragma once

#include <algorithm>
#include <optional>

#include "userspace/records/process.pb.h"

namespace jvmscope::records {

/// A boolean is 0 or 1. Nothing if this JVM has no such flag.
inline std::optional<int64_t> integer_flag(const Jvm& jvm, std::string_view name) {
  const auto flag = std::ranges::find(jvm.flags(), name, &Flag::name);
  if (flag == jvm.flags().end() || flag->has_real()) return std::nullopt;
  if (flag->has_boolean()) return flag->boolean() ? 1 : 0;
  return flag->has_integer() ? flag->integer() : static_cast<int64_t>(std::min<uint64_t>(flag->natural(), INT64_MAX));
}

}  // namespace jvmscope::records
