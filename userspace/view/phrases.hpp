// How summaries and findings spell their quantities.
#pragma once

#include <fmt/chrono.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "userspace/analysis/pause_statistics.hpp"
#include "userspace/view/units.hpp"

namespace jvmscope::view {

inline Cell nanoseconds(std::optional<Duration> duration) {
  return duration ? Cell(Nanoseconds{duration->count()}) : Cell();
}

inline Cell rounded_bytes(std::optional<double> bytes) {
  return bytes ? Cell(Bytes{std::llround(std::clamp(*bytes, -9e18, 9e18))}) : Cell();
}

template <class Row>
Table titled(std::string title, std::string_view type, Layout layout, const Fields<Row>& fields,
             std::vector<Row> rows) {
  Table table(type, layout, fields, std::move(rows));
  table.title = std::move(title);
  return table;
}

inline std::string duration_text(Duration duration) {
  return format_duration(duration.count());
}

/// "12%", "1.2%", "0.012%": an overhead is worth comparing even when it is small.
inline std::string percent_text(double share) {
  const double percent = 100 * share;
  const int decimals =
      percent > 0 ? std::clamp(1 - static_cast<int>(std::floor(std::log10(percent * 1.005))), 0, 6) : 0;
  return fmt::format("{:.{}f}%", percent, decimals);
}

/// For a column of percentages. JSON should have the fraction instead.
inline Cell share_cell(std::optional<double> share) {
  constexpr int64_t whole = 1'000'000;
  return share ? Cell(Share{std::llround(*share * whole), whole}) : Cell();
}

/// "1.9G/s"
inline std::string rate_text(double bytes_per_s) {
  return format_cell(rounded_bytes(bytes_per_s)) + "/s";
}

/// "1 thread", "2 threads"
inline std::string count_text(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// With its date, since a log may cover weeks. Empty for a log without stamps.
inline std::string time_text(const analysis::ClockTime& time) {
  if (time.clock == records::Process::NONE) return "";
  if (time.clock == records::Process::UPTIME) return format_instant({time.ns, {}});
  return fmt::format("{:%F} {}", fmt::gmtime(time.ns / 1'000'000'000 + time.utc_offset_s),
                     format_instant({time.ns, time.utc_offset_s}));
}

/// A size as a JVM's flag takes it, "384m" or "6g", rounded up by an eighth at most.
inline std::string size_flag(int64_t bytes) {
  const auto megabytes = static_cast<uint64_t>(std::max<int64_t>((bytes - 1) / (1 << 20), 0) + 1);
  const uint64_t step = std::max<uint64_t>(std::bit_floor(megabytes) / 8, 1);
  const uint64_t rounded = (megabytes + step - 1) / step * step;
  return rounded % 1024 == 0 ? fmt::format("{}g", rounded / 1024) : fmt::format("{}m", rounded);
}

/// "Young (Allocation Failure)"
inline std::string kind_text(const std::string& name, const std::string& cause) {
  return name.empty() ? "Safepoint" : cause.empty() ? name : fmt::format("{} ({})", name, cause);
}

}  // namespace jvmscope::view
