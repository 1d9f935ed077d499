#include "symbolizer/kernel_symbols.hpp"

#include <algorithm>
#include <charconv>

#include "userspace/base/descriptor.hpp"

namespace jvmscope::symbolizer {

// A line is "ADDRESS TYPE NAME", and perhaps a module after a tab.
void KernelSymbols::parse(std::string_view listing) {
  parsed_ = true;
  while (!listing.empty()) {
    std::string_view line = listing.substr(0, listing.find('\n'));
    listing.remove_prefix(std::min(line.size() + 1, listing.size()));
    uint64_t address = 0;
    line.remove_prefix(std::from_chars(line.begin(), line.end(), address, 16).ptr - line.begin());
    const bool is_code = line.size() > 3 && std::string_view("tTwW").find(line[1]) != std::string_view::npos;
    if (address == 0 || !is_code || line.substr(3).starts_with("__pfx_")) continue;
    symbols_.push_back({address, static_cast<uint32_t>(names_.size())});
    // A suffix marks a clone or the cold part of the same function.
    names_.append(line.substr(3, line.find_first_of(".\t", 4) - 3)).push_back('\0');
  }
  std::ranges::sort(symbols_, {}, [](const Symbol& symbol) { return std::pair(symbol.address, symbol.name); });
}

std::optional<std::string_view> KernelSymbols::find(uint64_t address) {
  constexpr uint64_t largest_function = 1 << 20;
  if (!parsed_) parse(read_file("/proc/kallsyms").value_or(""));
  const auto next = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  if (next == symbols_.begin() || address - next[-1].address >= largest_function) return std::nullopt;
  return &names_[next[-1].name];
}

}  // namespace jvmscope::symbolizer
