// The places in a libjvm.so that an allocation passes when it does not fit in its thread's TLAB.
#pragma once

#include <array>

#include "symbolizer/elf_file.hpp"

namespace jvmscope::symbolizer {

/// File offsets, at which the first argument is the class. These functions tell JFR, and are called even if it is off.
inline Result<std::array<uint64_t, 2>> find_allocation_points(const ElfFile& libjvm) {
  const auto find = [&](std::string_view name, std::string_view in_jdk_8) -> Result<uint64_t> {
    auto symbol = libjvm.find_function(name);
    if (!symbol) symbol = libjvm.find_function(in_jdk_8);
    const auto offset = symbol ? libjvm.file_offset_of(symbol->address) : std::nullopt;
    if (!offset) return fail("this libjvm.so has no symbols");
    // The kernel emulates the `push` that follows an `endbr64`, and would step through that at four times the cost.
    constexpr std::array<uint8_t, 4> endbr64{0xF3, 0x0F, 0x1E, 0xFA};
    std::array<uint8_t, 4> first{};
    const bool read = pread(libjvm.file().get(), first.data(), first.size(), static_cast<off_t>(*offset)) > 0;
    return read && first == endbr64 ? *offset + first.size() : *offset;
  };
  const uint64_t in_new_tlab = TRY(
      find("_ZN11AllocTracer27send_allocation_in_new_tlabE", "_ZN11AllocTracer33send_allocation_in_new_tlab_eventE"));
  const uint64_t outside_tlab = TRY(
      find("_ZN11AllocTracer28send_allocation_outside_tlabE", "_ZN11AllocTracer34send_allocation_outside_tlab_eventE"));
  return std::array{in_new_tlab, outside_tlab};
}

}  // namespace jvmscope::symbolizer
