#include "userspace/records/counts.hpp"

#include <algorithm>
#include <array>

namespace jvmscope::records {
namespace {

constexpr std::array parts{&Count::value, &Count::enabled_ns, &Count::running_ns};

}  // namespace

std::optional<double> Count::scaled() const {
  if (running_ns >= enabled_ns) return static_cast<double>(value);
  if (running_ns <= 0) return std::nullopt;
  return static_cast<double>(value) * static_cast<double>(enabled_ns) / static_cast<double>(running_ns);
}

CountList CountList::from(const Counts& record) {
  CountList list;
  for (int i = 0; i < std::min({record.values_size(), record.enabled_ns_size(), record.running_ns_size()}); ++i) {
    Count& count = list.emplace_back(Count{record.values(i), record.enabled_ns(i), record.running_ns(i)});
    for (const auto part : parts) count.*part = std::max<int64_t>(count.*part, 0);
  }
  return list;
}

void CountList::write(Counts& record) const {
  for (const Count& count : *this) {
    record.add_values(count.value);
    record.add_enabled_ns(count.enabled_ns);
    record.add_running_ns(count.running_ns);
  }
}

CountList& CountList::operator+=(const CountList& other) {
  resize(std::max(size(), other.size()));
  for (size_t i = 0; i < other.size(); ++i) {
    for (const auto part : parts) (*this)[i].*part += std::min(other[i].*part, INT64_MAX - (*this)[i].*part);
  }
  return *this;
}

CountList CountList::since(const CountList& earlier) const {
  CountList rise = *this;
  for (size_t i = 0; i < size(); ++i) {
    for (const auto part : parts) rise[i].*part -= std::min(rise[i].*part, earlier.of(i).*part);
  }
  return rise;
}

MemoryTraffic traffic_between(const MemoryTraffic& earlier, const MemoryTraffic& later) {
  const auto rise = [](int64_t from, int64_t to) { return from >= 0 && to > from ? to - from : 0; };
  MemoryTraffic traffic;
  traffic.set_read_bytes(rise(earlier.read_bytes(), later.read_bytes()));
  traffic.set_written_bytes(rise(earlier.written_bytes(), later.written_bytes()));
  return traffic;
}

}  // namespace jvmscope::records
