#include "userspace/cli/values.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>

namespace jvmscope::cli {
namespace {

struct Unit {
  std::string_view name;
  double ns;
};

constexpr std::array units{Unit{"ns", 1},   Unit{"us", 1e3},   Unit{"ms", 1e6},    Unit{"s", 1e9},
                           Unit{"m", 60e9}, Unit{"min", 60e9}, Unit{"h", 3'600e9}, Unit{"d", 86'400e9}};

constexpr double longest_ns = 3650 * 86'400e9;

}  // namespace

Result<Duration> parse_duration(std::string_view text) {
  const auto malformed = [&] { return fail_usage("\"{}\" is not a duration, such as 200ms, 30s, 10m or 1h", text); };
  double total_ns = 0;
  std::string_view rest = text;
  do {
    double number = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number, std::chars_format::fixed);
    if (error != std::errc() || !std::isfinite(number) || std::signbit(number)) return malformed();
    const bool bare = rest.size() == text.size() && end == text.end();
    rest = {end, rest.end()};
    const std::string_view name = rest.substr(0, rest.find_first_of("0123456789"));
    const auto* unit = std::ranges::find(units, bare ? "s" : name, &Unit::name);
    if (unit == units.end()) return malformed();
    total_ns += number * unit->ns;
    rest.remove_prefix(name.size());
  } while (!rest.empty());
  if (total_ns > longest_ns) return fail_usage("{} is more than ten years", text);
  return Duration(std::llround(total_ns));
}

Result<Duration> parse_positive_duration(std::string_view text) {
  const Duration duration = TRY(parse_duration(text));
  if (duration.count() == 0) return fail_usage("it must be more than 0");
  return duration;
}

Result<Duration> parse_limit(std::string_view text) {
  if (!text.empty() && std::isdigit(static_cast<unsigned char>(text.back())) != 0) {
    return fail_usage("\"{}\" needs a unit, as in 200ms or 2s", text);
  }
  return parse_positive_duration(text);
}

Result<Duration> parse_interval(std::string_view text) {
  const Duration interval = TRY(parse_duration(text));
  if (interval < std::chrono::milliseconds(10)) return fail_usage("the shortest interval is 10ms");
  return interval;
}

Result<analysis::Moment> parse_moment(std::string_view text) {
  using Kind = analysis::Moment::Kind;
  if (text.find(':') == std::string_view::npos) return analysis::Moment{Kind::elapsed, TRY(parse_duration(text))};

  const std::string terminated(text);
  for (const char* format : {"%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%H:%M"}) {
    tm fields{};
    fields.tm_year = 70;
    fields.tm_mday = 1;
    const char* rest = strptime(terminated.c_str(), format, &fields);
    if (rest == nullptr || fields.tm_year < 70 || fields.tm_year > 300) continue;
    const auto seconds = *rest == ':' ? parse_duration(rest + 1) : Duration();
    if (!seconds || (*rest != ':' && *rest != '\0') || *seconds >= std::chrono::minutes(1)) break;
    return analysis::Moment{format[1] == 'Y' ? Kind::date : Kind::time_of_day,
                            std::chrono::seconds(timegm(&fields)) + *seconds};
  }
  return fail_usage("\"{}\" is not a time, such as 90s, 12:01:07 or 2027-01-02T12:01", text);
}

Result<double> parse_positive_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || !(number >= 1e-9 && number <= 1e15)) {
    return fail_usage("\"{}\" is not a number above 0, such as 2.5", text);
  }
  return number;
}

Result<int64_t> parse_size(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string unit(text.substr(digits));
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto number = parse_positive_number(text.substr(0, digits));
  int shift = 0;
  for (const std::string letter : {"k", "m", "g", "t"}) {
    shift += 10;
    const bool matches = unit == letter || unit == letter + "b" || unit == letter + "ib";
    if (matches && number && std::ldexp(*number, shift) >= 1 && std::ldexp(*number, shift) < 1e15)
      return std::llround(std::ldexp(*number, shift));
  }
  return fail_usage("\"{}\" is not a size, such as 512m or 2g", text);
}

Result<double> parse_percentage(std::string_view text) {
  const auto number = parse_positive_number(text.substr(0, text.size() - 1));
  if (!text.ends_with('%') || !number || *number > 100)
    return fail_usage("\"{}\" is not a percentage, such as 10% or 0.5%", text);
  return *number / 100;
}

Result<size_t> parse_count(std::string_view text) {
  uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count > INT32_MAX) {
    return fail_usage("\"{}\" is not a whole number up to {}", text, INT32_MAX);
  }
  return count;
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find_first_of(", "));
    if (!item.empty()) items.emplace_back(item);
    text.remove_prefix(std::min(item.size() + 1, text.size()));
  }
  return items;
}

}  // namespace jvmscope::cli
