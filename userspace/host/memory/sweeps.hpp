// The loops that run through memory as fast as a CPU can: card sweeps, and plain reads to hold them against.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace jvmscope::host {

inline constexpr uint8_t clean_card = 0xff;
inline constexpr size_t cache_line_bytes = 64;

using Memory = std::span<const uint8_t>;
using MemoryLoop = uint64_t (*)(Memory);

/// Each returns how many cards are not clean.
uint64_t sweep_by_byte(Memory cards);
uint64_t sweep_by_word(Memory cards);

/// Returns the sum of the whole words.
uint64_t read_by_word(Memory memory);

/// The same two jobs with the vectors of one instruction set.
struct VectorLoops {
  std::string_view instructions;
  MemoryLoop sweep;
  MemoryLoop read;
};

/// Those that this CPU can run, widest first.
std::span<const VectorLoops> vector_loops();

/// Takes the memory out of every cache of the machine.
void evict(Memory memory);

}  // namespace jvmscope::host
