// When a line of a log was written: a date, the JVM's uptime, both or neither.
#pragma once

#include <array>
#include <optional>

#include "userspace/import/scanner.hpp"

namespace jvmscope::import {

struct Stamp {
  std::optional<int64_t> date_ns;  // Since 1970.
  std::optional<int64_t> uptime_ns;
  int32_t utc_offset_s = 0;

  bool empty() const { return !date_ns && !uptime_ns; }
};

/// Reads dates. Most share their minute with the one before, so it keeps that.
class DateReader {
 public:
  /// "2024-04-12T17:56:00.622-0400". A date without a zone is taken as UTC, so that it reads as it does in the log.
  bool take_iso(Scanner& text, Stamp& stamp);

  /// J9's "Oct 31 19:30:16 2014", with or without a weekday in front.
  static bool take_ctime(Scanner& text, Stamp& stamp);

 private:
  std::array<char, 17> minute_text_{};
  std::optional<int64_t> minute_s_;
};

/// "Jan" is 1.
std::optional<int> take_month(Scanner& text);

/// An uptime in seconds, which unlike a duration may be years.
inline std::optional<int64_t> uptime_from(Decimal seconds) {
  if (seconds.whole >= 1'000'000'000) return {};
  return seconds.whole * Decimal::one + seconds.billionths;
}

}  // namespace jvmscope::import
