// The traffic of the host's memory controllers, where the kernel describes their events in sysfs. It belongs to a
// socket, and never to a thread.
#pragma once

#include <optional>
#include <vector>

#include "userspace/base/descriptor.hpp"
#include "userspace/records/counters.pb.h"

namespace jvmscope::capture {

class MemoryControllers {
 public:
  /// `devices` has a folder for each PMU. If one channel cannot be opened none is, since their sum would be too low.
  static MemoryControllers open(const std::filesystem::path& devices);

  /// Nothing if there are none.
  std::optional<records::MemoryTraffic> read() const;

 private:
  struct Channel {
    Descriptor event;
    double bytes_per_count;
    bool writes;
  };

  Result<> add(const std::filesystem::path& pmu, const std::string& name, bool writes);

  std::vector<Channel> channels_;
};

}  // namespace jvmscope::capture
