// The user who ran sudo. Launched programs run as that user, and output files belong to them.
#pragma once

#include <sys/types.h>

#include <optional>

namespace jvmscope::host {

struct Invoker {
  uid_t uid;
  gid_t gid;
};

/// Nothing unless jvmscope is root by way of sudo.
std::optional<Invoker> sudo_invoker();

}  // namespace jvmscope::host
