// What live capture, a recording and an imported file have in common: they yield records in time order.
#pragma once

#include <compare>
#include <functional>

#include "userspace/base/result.hpp"
#include "userspace/records/record.pb.h"

namespace jvmscope::records {

/// Takes a record, which is valid only during the call.
using Sink = std::function<void(const Record&)>;

class Source {
 public:
  virtual ~Source() = default;

  /// Gives `sink` the next batch of records, which may be empty. A live source waits for a tenth of a second at most,
  /// so that its caller stays responsive. Returns false once there will be no more.
  virtual Result<bool> read(const Sink& sink) = 0;

  /// Asks a source that has no end of its own to finish: the next `read` gives its last records.
  virtual void stop() {}
};

/// A ProcessId that can key a map.
struct ProcessKey {
  explicit ProcessKey(const ProcessId& id) : pid(id.pid()), start_ns(id.start_ns()) {}
  auto operator<=>(const ProcessKey&) const = default;

  int32_t pid;
  int64_t start_ns;
};

}  // namespace jvmscope::records
