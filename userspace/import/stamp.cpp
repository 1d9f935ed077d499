#include "userspace/import/stamp.hpp"

#include <chrono>

namespace jvmscope::import {
namespace {

/// A number of at most `limit`, and the separator after it.
std::optional<int> take_field(Scanner& text, int limit, char separator) {
  const auto value = text.take_integer();
  if (!value || *value > limit || !text.take(separator)) return {};
  return static_cast<int>(*value);
}

using Field = std::optional<int>;

std::optional<int64_t> seconds_since_1970(Field year, Field month, Field day, Field hour, Field minute) {
  if (!year || !month || !day || !hour || !minute || *year < 1970 || *year > 2200) return {};
  const auto date = std::chrono::year(*year) / *month / *day;
  if (!date.ok()) return {};
  return (int64_t{std::chrono::sys_days(date).time_since_epoch().count()} * 24 + *hour) * 3600 + *minute * 60;
}

int32_t take_utc_offset(Scanner& text) {
  const char sign = text.peek();
  const int colon = text.peek(3) == ':' ? 1 : 0;
  const std::array digits{text.peek(1), text.peek(2), text.peek(3 + colon), text.peek(4 + colon)};
  if ((sign != '+' && sign != '-') || !is_digit(digits[0]) || !is_digit(digits[1]) || !is_digit(digits[2]) ||
      !is_digit(digits[3])) {
    text.take('Z');
    return 0;
  }
  text.move_to(text.position() + 5 + colon);
  const auto pair = [&](int first) { return (digits[first] - '0') * 10 + digits[first + 1] - '0'; };
  return (sign == '-' ? -1 : 1) * (pair(0) * 3600 + pair(2) * 60);
}

}  // namespace

bool DateReader::take_iso(Scanner& text, Stamp& stamp) {
  Scanner ahead = text;
  if (!minute_s_ || !ahead.take({minute_text_.data(), minute_text_.size()})) {
    const Field year = take_field(ahead, 9999, '-');
    if (!year) return false;
    const Field month = take_field(ahead, 12, '-');
    const Field day = take_field(ahead, 31, text.peek(10) == ' ' ? ' ' : 'T');
    const Field hour = take_field(ahead, 23, ':');
    const Field minute = take_field(ahead, 59, ':');
    const auto minute_s = seconds_since_1970(year, month, day, hour, minute);
    if (!minute_s || ahead.position() != text.position() + minute_text_.size()) return false;
    minute_s_ = minute_s;
    std::memcpy(minute_text_.data(), text.position(), minute_text_.size());
  }
  const auto seconds = ahead.take_decimal();
  if (!seconds || seconds->whole > 60) return false;
  stamp.utc_offset_s = take_utc_offset(ahead);
  stamp.date_ns = (*minute_s_ + seconds->whole - stamp.utc_offset_s) * Decimal::one + seconds->billionths;
  text = ahead;
  return true;
}

bool DateReader::take_ctime(Scanner& text, Stamp& stamp) {
  Scanner ahead = text;
  Field month = take_month(ahead);
  if (!month && ahead.skip_past(" ")) month = take_month(ahead);
  const Field day = take_field(ahead.skip_spaces(), 31, ' ');
  const Field hour = take_field(ahead, 23, ':');
  const Field minute = take_field(ahead, 59, ':');
  const Field second = take_field(ahead, 60, ' ');
  const auto year = ahead.take_integer();
  if (!second || !year || *year > 9999) return false;
  const auto minute_s = seconds_since_1970(static_cast<int>(*year), month, day, hour, minute);
  if (!minute_s) return false;
  stamp.date_ns = (*minute_s + *second) * Decimal::one;
  text = ahead;
  return true;
}

std::optional<int> take_month(Scanner& text) {
  constexpr std::string_view months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ";
  for (int month = 0; month < 12; ++month) {
    if (text.take(months.substr(month * 4, 4))) return month + 1;
  }
  return {};
}

}  // namespace jvmscope::import
