// Cuts a stretch out of a stream of records, so that every view has --from and --to.
#pragma once

#include <optional>

#include "userspace/base/ids.hpp"
#include "userspace/records/source.hpp"

namespace jvmscope::analysis {

struct Moment {
  enum class Kind {
    elapsed,      // Since the first record, or for a log without dates, since the JVM started.
    time_of_day,  // Where the JVM ran.
    date,         // Likewise, counted from the start of 1970.
  };
  Kind kind;
  Duration value;
};

class TimeWindow {
 public:
  TimeWindow(std::optional<Moment> from, std::optional<Moment> to) : from_(from), to_(to) {}

  /// From a time on the records' own clock.
  static TimeWindow from_time(int64_t time_ns) {
    TimeWindow window(Moment{}, std::nullopt);
    window.placed_ = true;
    window.from_ns_ = time_ns;
    return window;
  }

  /// Passes on the records of the stretch, and those from before it that later ones build on.
  Result<> add(const records::Record& record, const records::Sink& sink);

  /// Whether a stretch was asked for, and nothing has fallen in it.
  bool is_empty() const { return (from_ || to_) && !has_records_; }

 private:
  Result<> place(const records::Record& first);

  std::optional<Moment> from_;
  std::optional<Moment> to_;
  bool placed_ = false;
  bool has_records_ = false;
  std::optional<records::Record> early_damage_;
  int64_t from_ns_ = INT64_MIN;
  int64_t to_ns_ = INT64_MAX;
};

}  // namespace jvmscope::analysis
