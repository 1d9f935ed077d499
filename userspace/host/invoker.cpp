#include "userspace/host/invoker.hpp"

#include <unistd.h>

#include <cstdlib>

namespace jvmscope::host {

std::optional<Invoker> sudo_invoker() {
  const char* uid = std::getenv("SUDO_UID");
  const char* gid = std::getenv("SUDO_GID");
  if (geteuid() != 0 || uid == nullptr || gid == nullptr) return std::nullopt;
  return Invoker{static_cast<uid_t>(std::strtoul(uid, nullptr, 10)),
                 static_cast<gid_t>(std::strtoul(gid, nullptr, 10))};
}

}  // namespace jvmscope::host
