#include "userspace/capture/counters/memory_controllers.hpp"

#include <sstream>

#include "userspace/capture/sampling/perf_events.hpp"

namespace jvmscope::capture {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> items_of(const std::string& list) {
  std::vector<std::string> items;
  std::istringstream text(list.substr(0, list.find('\n')));
  for (std::string item; std::getline(text, item, ',');) items.push_back(item);
  return items;
}

/// "0,4-6" is 0, 4, 5 and 6.
std::vector<int> numbers_of(const std::string& list) {
  std::vector<int> numbers;
  for (const std::string& item : items_of(list)) {
    int first = 0;
    int last = 0;
    const int found = std::sscanf(item.c_str(), "%d-%d", &first, &last);
    for (int number = first; found > 0 && number <= (found == 2 ? last : first); ++number) numbers.push_back(number);
  }
  return numbers;
}

/// An event is terms such as "umask=0x3", and the file of each term says which bits it goes to: "config:8-15,32-55".
Result<uint64_t> encode(const fs::path& pmu, const std::string& event) {
  constexpr std::string_view field = "config:";
  uint64_t config = 0;
  for (const std::string& term : items_of(TRY(read_file(pmu / "events" / event)))) {
    const size_t equals = term.find('=');
    uint64_t value = equals == std::string::npos ? 1 : std::strtoull(&term[equals + 1], nullptr, 0);
    const std::string format = TRY(read_file(pmu / "format" / term.substr(0, equals)));
    if (!format.starts_with(field)) return fail("{} is not in config", term);
    for (const int bit : numbers_of(format.substr(field.size())))
      config |= (std::exchange(value, value >> 1) & 1) << (bit & 63);
  }
  return config;
}

}  // namespace

MemoryControllers MemoryControllers::open(const fs::path& devices) {
  // Servers count commands to each channel, and desktops have free-running counters. Some CPUs have both.
  for (const auto& [reads, writes] : {std::pair("cas_count_read", "cas_count_write"),
                                      std::pair("data_read", "data_write"), std::pair("data_reads", "data_writes")}) {
    MemoryControllers controllers;
    std::error_code missing;
    for (const fs::directory_entry& device : fs::directory_iterator(devices, missing)) {
      const fs::path& pmu = device.path();
      if (!pmu.filename().native().starts_with("uncore_imc") || !exists(pmu / "events" / reads, missing)) continue;
      if (!controllers.add(pmu, reads, false) || !controllers.add(pmu, writes, true)) return {};
    }
    if (!controllers.channels_.empty()) return controllers;
  }
  return {};
}

Result<> MemoryControllers::add(const fs::path& pmu, const std::string& name, bool writes) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = std::strtoul(TRY(read_file(pmu / "type")).c_str(), nullptr, 10);
  event.config = TRY(encode(pmu, name));
  if (!TRY(read_file(pmu / "events" / (name + ".unit"))).starts_with("MiB")) return fail("{} has another unit", name);
  const double scale = std::strtod(TRY(read_file(pmu / "events" / (name + ".scale"))).c_str(), nullptr) * (1 << 20);
  // The mask has one CPU of each socket.
  for (const int cpu : numbers_of(TRY(read_file(pmu / "cpumask")))) {
    if (!channels_.emplace_back(Channel{open_perf_event(event, -1, cpu), scale, writes}).event)
      return fail_errno("cannot open {}", name);
  }
  return {};
}

std::optional<records::MemoryTraffic> MemoryControllers::read() const {
  if (channels_.empty()) return std::nullopt;
  records::MemoryTraffic traffic;
  for (const Channel& channel : channels_) {
    uint64_t count = 0;
    if (::read(channel.event.get(), &count, sizeof count) != sizeof count) return std::nullopt;
    const auto bytes = static_cast<int64_t>(static_cast<double>(count) * channel.bytes_per_count);
    channel.writes ? traffic.set_written_bytes(traffic.written_bytes() + bytes)
                   : traffic.set_read_bytes(traffic.read_bytes() + bytes);
  }
  return traffic;
}

}  // namespace jvmscope::capture
