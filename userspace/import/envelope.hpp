// Takes off what a log collector put around each line of a JVM's output.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "userspace/import/stamp.hpp"

namespace jvmscope::import {

/// Knows Docker's and journald's JSON, the CRI files of Kubernetes, `docker logs` and `kubectl logs` with time stamps
/// or a prefix, Compose, journalctl and syslog.
class Envelope {
 public:
  /// The line as the JVM wrote it, valid until the next call. That is `line` itself if it has no envelope, and empty
  /// if it is a piece of a longer one.
  std::string_view unwrap(std::string_view line);

 private:
  std::optional<std::string_view> unwrap_json(std::string_view line);
  std::string_view without_colours(std::string_view line);
  std::string_view join(std::string_view piece, bool last);

  DateReader dates_;
  std::string plain_;
  std::string pieces_;
  bool joined_ = false;
};

}  // namespace jvmscope::import
