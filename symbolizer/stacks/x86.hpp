// What the unwinder knows of x86-64: HotSpot's frames, and the few instructions that build and remove them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace jvmscope::symbolizer::x86 {

// In bytes below an interpreted frame's fp. The caller's fp is at fp, and the return address above it.
inline constexpr uint64_t sender_sp_slot = 8;
inline constexpr uint64_t method_slot = 24;

/// Below the fp of the call stub, through which the JVM enters Java code.
inline constexpr uint64_t call_wrapper_slot = 48;

// As DWARF numbers them.
inline constexpr int dwarf_fp = 6;
inline constexpr int dwarf_sp = 7;

/// As HotSpot's debug information does, which counts halves of registers.
inline constexpr uint32_t hotspot_fp = 10;

// In the ucontext_t that the kernel pushes for a signal handler.
inline constexpr uint64_t signal_fp = 120;
inline constexpr uint64_t signal_sp = 160;
inline constexpr uint64_t signal_pc = 168;

/// How much of its frame a compiled method has at some instruction.
enum class FrameShape {
  whole,
  unlinked,  // Its whole size, but the caller's fp is still in the register.
  link,      // The return address and the caller's fp.
  bare,      // The return address.
};

/// `done` is the code from the method's entry to the instruction, and `next` the code from there on.
FrameShape shape_in_prologue(std::span<const uint8_t> done, std::span<const uint8_t> next);
FrameShape shape_in_body(std::span<const uint8_t> next);

inline constexpr uint64_t longest_instruction = 15;

struct Step {
  uint64_t length;
  int64_t jump;  // From its end. 0 for a call, and for an instruction that does not jump.
  bool conditional;
};

/// Where the first instruction leads. Nothing if it returns, jumps through a register, or is not valid.
std::optional<Step> decode_step(std::span<const uint8_t> code);

/// Whether the code ends with a call.
bool ends_with_call(std::span<const uint8_t> code);

}  // namespace jvmscope::symbolizer::x86
