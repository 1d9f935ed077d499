#include "userspace/view/units.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>

namespace jvmscope::view {
namespace {

struct CellFormatter {
  std::string operator()(Unknown) const { return "-"; }
  std::string operator()(bool value) const { return value ? "yes" : "no"; }
  std::string operator()(int64_t value) const { return std::to_string(value); }
  std::string operator()(double value) const { return fmt::format("{:.2f}", value); }
  std::string operator()(Nanoseconds time) const { return format_duration(time.value); }
  std::string operator()(Bytes size) const { return format_bytes(size.value); }
  std::string operator()(Share share) const { return format_share(share); }
  std::string operator()(Instant instant) const { return format_instant(instant); }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(const std::vector<std::string>& texts) const { return fmt::to_string(fmt::join(texts, ", ")); }
  std::string operator()(const std::vector<int64_t>& values) const { return fmt::to_string(fmt::join(values, ", ")); }
  std::string operator()(const Nested&) const { return ""; }

  std::string operator()(BytesIn rate) const {
    if (rate.ns <= 0) return "-";
    return format_bytes(std::llround(static_cast<double>(rate.value) * 1e9 / static_cast<double>(rate.ns))) + "/s";
  }
};

}  // namespace

std::string format_duration(int64_t ns) {
  const double ms = static_cast<double>(ns) / 1e6;
  const double size = std::abs(ms);
  if (size < 0.9995) return fmt::format("{:.3f} ms", ms);
  if (size < 9.995) return fmt::format("{:.2f} ms", ms);
  if (size < 999.95) return fmt::format("{:.1f} ms", ms);
  if (size < 119'995) return fmt::format("{:.2f} s", ms / 1e3);
  if (size < 7'200e3) return fmt::format("{:.1f} min", ms / 60e3);
  return size < 172'800e3 ? fmt::format("{:.1f} h", ms / 3'600e3) : fmt::format("{:.1f} d", ms / 86'400e3);
}

std::string format_bytes(int64_t bytes) {
  auto value = static_cast<double>(bytes);
  const char* unit = "BKMGTPE";
  for (; std::abs(value) >= 999.5; ++unit) value /= 1024;
  return fmt::format("{:.{}f}{}", value, *unit != 'B' && std::abs(value) < 9.95 ? 1 : 0, *unit);
}

std::string format_share(Share share) {
  if (share.whole <= 0) return "-";
  const double percent = 100.0 * static_cast<double>(share.value) / static_cast<double>(share.whole);
  return fmt::format("{:.{}f}", percent, share.value == 0 || percent >= 99.95 ? 0 : 1);
}

std::string format_instant(Instant instant) {
  using namespace std::chrono;
  if (!instant.utc_offset_s) return fmt::format("{:.3f}s", static_cast<double>(instant.value) / 1e9);
  const auto local = floor<milliseconds>(nanoseconds(instant.value)) + seconds(*instant.utc_offset_s);
  const hh_mm_ss time(local - floor<days>(local));
  return fmt::format("{:02}:{:02}:{:02}.{:03}", time.hours().count(), time.minutes().count(), time.seconds().count(),
                     time.subseconds().count());
}

std::string format_cell(const Cell& cell) {
  return std::visit(CellFormatter(), cell);
}

std::optional<int64_t> plain_number(const Cell& cell) {
  return std::visit(
      []<class T>(const T& content) -> std::optional<int64_t> {
        if constexpr (std::is_same_v<T, int64_t>) return content;
        if constexpr (requires { content.value; }) return content.value;
        return std::nullopt;
      },
      cell);
}

}  // namespace jvmscope::view
