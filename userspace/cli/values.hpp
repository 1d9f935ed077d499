// Parses the values of options.
#pragma once

#include <string>
#include <vector>

#include "userspace/analysis/time_window.hpp"

namespace jvmscope::cli {

/// "200ms", "1.5s", "10m", "1h30m". A bare number is seconds.
Result<Duration> parse_duration(std::string_view text);

/// Likewise, but not 0.
Result<Duration> parse_positive_duration(std::string_view text);

/// Likewise, but with a unit: "200" that was meant as milliseconds would be a limit that nothing reaches.
Result<Duration> parse_limit(std::string_view text);

/// A duration of 10 ms at least.
Result<Duration> parse_interval(std::string_view text);

/// A duration, "12:01[:07[.5]]", or "2027-01-02T12:01[:07[.5]]".
Result<analysis::Moment> parse_moment(std::string_view text);

/// "2g", "512M", "1.5GB", in powers of 1024. The unit is needed.
Result<int64_t> parse_size(std::string_view text);

/// "10%" is 0.1. The sign is needed: 0.5 could mean either.
Result<double> parse_percentage(std::string_view text);

Result<double> parse_positive_number(std::string_view text);

/// Digits alone.
Result<size_t> parse_count(std::string_view text);

inline Result<std::string> parse_text(const std::string& text) {
  return text;
}

/// Splits at commas and spaces.
std::vector<std::string> split_list(std::string_view text);

}  // namespace jvmscope::cli
