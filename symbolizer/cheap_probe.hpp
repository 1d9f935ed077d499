// Where in a function a uprobe costs least. The kernel emulates a probed push, nop, call or jump, but single-steps any
// other instruction, which takes a second trap and in a virtual machine is several times as slow.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace jvmscope::symbolizer {

/// The offset of the first such instruction, if each call passes it exactly once, and with `kept_register` still as it
/// was passed. Otherwise 0, the entry.
size_t cheapest_probe_offset(std::span<const uint8_t> function, std::string_view kept_register);

/// The offsets of its `ret` instructions, where a probe sees it end without touching the return address. None if it
/// cannot be decoded.
std::vector<size_t> return_offsets(std::span<const uint8_t> function);

}  // namespace jvmscope::symbolizer
