// A cursor over one line of a GC log, and the numbers that all formats share. A `take` that fails consumes nothing.
//
// The JVM prints numbers in its locale, so the decimal mark is a point or a comma. It never groups digits.
// The numbers are read inline: an optional that is returned through memory stalls the load that follows it.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace jvmscope::import {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

inline bool contains(std::string_view text, std::string_view part) {
  return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

struct Decimal {
  static constexpr int64_t one = 1'000'000'000;

  int64_t whole = 0;
  int64_t billionths = 0;
};

/// "before->after(capacity)", where either side may have a capacity of its own.
struct Change {
  int64_t before = 0;
  int64_t after = 0;
  int64_t capacity = 0;  // If the log gives one.
};

class Scanner {
 public:
  /// No duration or size in a real log comes near these, and below them the arithmetic on a record cannot overflow.
  static constexpr int64_t max_duration_ns = int64_t{1} << 50;
  static constexpr int64_t max_bytes = int64_t{1} << 46;

  explicit Scanner(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}
  Scanner(const char* at, const char* end) : at_(at), end_(end) {}

  const char* position() const { return at_; }
  const char* end() const { return end_; }
  std::string_view rest() const { return {at_, end_}; }
  bool done() const { return at_ == end_; }
  char peek(ptrdiff_t ahead = 0) const { return end_ - at_ > ahead ? at_[ahead] : '\0'; }
  void move_to(const char* position) { at_ = position; }

  [[gnu::always_inline]] bool sees(std::string_view text) const {
    return static_cast<size_t>(end_ - at_) >= text.size() && std::memcmp(at_, text.data(), text.size()) == 0;
  }

  [[gnu::always_inline]] bool take(std::string_view text) {
    if (!sees(text)) return false;
    at_ += text.size();
    return true;
  }

  bool take(char c) {
    if (at_ == end_ || *at_ != c) return false;
    ++at_;
    return true;
  }

  Scanner& skip_spaces() {
    while (at_ != end_ && (*at_ == ' ' || *at_ == '\t')) ++at_;
    return *this;
  }

  /// Consumes up to and including the next `text`.
  bool skip_past(std::string_view text) {
    const void* found = memmem(at_, end_ - at_, text.data(), text.size());
    if (found != nullptr) at_ = static_cast<const char*>(found) + text.size();
    return found != nullptr;
  }

  /// Consumes up to the next `c`, or to the end.
  std::string_view take_until(char c) {
    const char* start = at_;
    const void* found = std::memchr(at_, c, end_ - at_);
    at_ = found != nullptr ? static_cast<const char*>(found) : end_;
    return {start, at_};
  }

  [[gnu::always_inline]] std::optional<int64_t> take_integer() {
    const char* start = at_;
    const uint64_t value = take_digits(end_);
    if (at_ == start || at_ - start > 19 || value > INT64_MAX) return back_to(start);
    return static_cast<int64_t>(value);
  }

  [[gnu::always_inline]] std::optional<Decimal> take_decimal() {
    const auto whole = take_integer();
    if (!whole) return {};
    if ((peek() != '.' && peek() != ',') || !is_digit(peek(1))) return Decimal{*whole, 0};
    static constexpr std::array<uint32_t, 10> scale{0,      100'000'000, 10'000'000, 1'000'000, 100'000,
                                                    10'000, 1000,        100,        10,        1};
    const char* start = ++at_;
    const uint64_t fraction = take_digits(end_ - at_ > 9 ? at_ + 9 : end_);
    const Decimal number{*whole, static_cast<int64_t>(fraction * scale[at_ - start])};
    while (is_digit(peek())) ++at_;
    return number;
  }

  /// A number of units of `unit_ns`.
  [[gnu::always_inline]] std::optional<int64_t> take_duration(int64_t unit_ns) {
    const char* start = at_;
    const auto number = take_decimal();
    if (!number || number->whole >= max_duration_ns / unit_ns) return back_to(start);
    return number->whole * unit_ns + number->billionths / (Decimal::one / unit_ns);
  }
  [[gnu::always_inline]] std::optional<int64_t> take_seconds() { return take_duration(1'000'000'000); }
  [[gnu::always_inline]] std::optional<int64_t> take_milliseconds() { return take_duration(1'000'000); }

  /// "512K", "12.5M", "0.0B"
  [[gnu::always_inline]] std::optional<int64_t> take_size() {
    const char* start = at_;
    const auto number = take_decimal();
    const char unit = peek();
    const int shift = unit == 'K' ? 10 : unit == 'M' ? 20 : unit == 'G' ? 30 : unit == 'B' ? 0 : -1;
    if (!number || shift < 0 || number->whole >= max_bytes >> shift) return back_to(start);
    ++at_;
    return (number->whole << shift) + (number->billionths == 0 ? 0 : (number->billionths << shift) / Decimal::one);
  }

  /// "(512K)", or ZGC's "(12%)", which gives no size.
  [[gnu::always_inline]] std::optional<int64_t> take_capacity() {
    const char* start = at_;
    if (!take('(')) return {};
    if (const auto capacity = take_size()) {
      if (take(')')) return capacity;
    } else if (take_integer() && take("%)")) {
      return {};
    }
    return back_to(start);
  }

  [[gnu::always_inline]] std::optional<Change> take_change() {
    const char* start = at_;
    const auto before = take_size();
    if (!before) return {};
    take_capacity();
    if (!take("->")) return back_to(start);
    const auto after = take_size();
    if (!after) return back_to(start);
    return Change{*before, *after, take_capacity().value_or(0)};
  }

  /// The inside of "(...)", which may hold parentheses of its own, as "(System.gc())" does.
  std::optional<std::string_view> take_parenthesised() {
    if (peek() != '(') return {};
    const char* limit = end_ - at_ > longest_remark ? at_ + longest_remark : end_;
    const auto* close = static_cast<const char*>(std::memchr(at_, ')', limit - at_));
    if (close == nullptr) return {};
    if (close[-1] == '(' && close + 1 != end_ && close[1] == ')') ++close;
    const std::string_view inside(at_ + 1, close);
    at_ = close + 1;
    return inside;
  }

 private:
  static constexpr ptrdiff_t longest_remark = 80;

  [[gnu::always_inline]] uint64_t take_digits(const char* limit) {
    const char* next = at_;
    uint64_t value = 0;
    for (unsigned digit = 0; next != limit && (digit = static_cast<unsigned char>(*next) - '0') < 10; ++next)
      value = value * 10 + digit;
    at_ = next;
    return value;
  }

  std::nullopt_t back_to(const char* position) {
    at_ = position;
    return std::nullopt;
  }

  const char* at_;
  const char* end_;
};

/// Where the decimal number that ends at `end` starts, at `begin` or later. That is `end` if there is none.
inline const char* start_of_number(const char* begin, const char* end) {
  const char* start = end;
  while (start != begin && is_digit(start[-1])) --start;
  if (start != end && start - begin >= 2 && (start[-1] == '.' || start[-1] == ',') && is_digit(start[-2])) {
    for (--start; start != begin && is_digit(start[-1]);) --start;
  }
  return start;
}

}  // namespace jvmscope::import
