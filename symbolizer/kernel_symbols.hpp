// The names of the kernel's functions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jvmscope::symbolizer {

class KernelSymbols {
 public:
  /// Reads /proc/kallsyms at the first `find`, since that takes the kernel a tenth of a second.
  KernelSymbols() = default;

  /// From text in the format of /proc/kallsyms.
  explicit KernelSymbols(std::string_view listing) { parse(listing); }

  /// The function that holds `address`. Nothing if there is none, or the kernel hides its addresses.
  std::optional<std::string_view> find(uint64_t address);

 private:
  struct Symbol {
    uint64_t address;
    uint32_t name;  // Its place in `names_`.
  };

  void parse(std::string_view listing);

  bool parsed_ = false;
  std::vector<Symbol> symbols_;
  std::string names_;
};

}  // namespace jvmscope::symbolizer
