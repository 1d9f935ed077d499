#include "userspace/host/memory/sweeps.hpp"

#include <cpuid.h>
#include <immintrin.h>

#include <array>
#include <cstring>

namespace jvmscope::host {
namespace {

constexpr uint64_t clean_word = ~uint64_t{0};

uint64_t word_at(const uint8_t* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

template <class Vector>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  Vector lanes;
};

// These are compiled once for each instruction set, inside the functions below.
template <class Words, class Bytes>
struct Vectors {
  static constexpr size_t word_lanes = sizeof(Words) / sizeof(uint64_t);

  // Long enough that looking at the result costs little beside the loads, and too short for a byte to overflow.
  static constexpr size_t block_vectors = 64;
  static constexpr size_t block_bytes = block_vectors * sizeof(Words);

  [[gnu::always_inline]] static uint64_t count_block(const uint8_t* block) {
    const auto* vectors = reinterpret_cast<const Unaligned<Bytes>*>(block);
    Bytes counts{};
    for (size_t i = 0; i < block_vectors; ++i) counts -= vectors[i].lanes != clean_card;
    uint64_t dirty = 0;
    for (size_t lane = 0; lane < sizeof counts; ++lane) dirty += counts[lane];
    return dirty;
  }

  [[gnu::always_inline]] static uint64_t sweep(Memory cards) {
    uint64_t dirty = 0;
    for (; cards.size() >= block_bytes; cards = cards.subspan(block_bytes)) {
      const auto* vectors = reinterpret_cast<const Unaligned<Words>*>(cards.data());
      // Several chains, so that the loads set the pace and not the latency of `and`. With more loads in the loop, the
      // prefetcher no longer keeps up with each of them.
      Words chains[4] = {~Words{}, ~Words{}, ~Words{}, ~Words{}};
      for (size_t at = 0; at < block_vectors; at += 8) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; ++i) chains[i / 2] &= vectors[at + i].lanes;
      }
      const Words joined = chains[0] & chains[1] & chains[2] & chains[3];
      uint64_t all = clean_word;
#pragma GCC unroll 8
      for (size_t lane = 0; lane < word_lanes; ++lane) all &= joined[lane];
      if (all != clean_word) dirty += count_block(cards.data());
    }
    return dirty + sweep_by_word(cards);
  }

  [[gnu::always_inline]] static uint64_t read(Memory memory) {
    Words even{};
    Words odd{};
    for (; memory.size() >= 4 * sizeof(Words); memory = memory.subspan(4 * sizeof(Words))) {
      const auto* vectors = reinterpret_cast<const Unaligned<Words>*>(memory.data());
      even += vectors[0].lanes + vectors[1].lanes;
      odd += vectors[2].lanes + vectors[3].lanes;
    }
    even += odd;
    uint64_t sum = 0;
    for (size_t lane = 0; lane < word_lanes; ++lane) sum += even[lane];
    return sum + read_by_word(memory);
  }
};

using Avx512 = Vectors<__v8du, __v64qu>;
using Avx2 = Vectors<__v4du, __v32qu>;
using Sse2 = Vectors<__v2du, __v16qu>;

[[gnu::target("avx512bw")]] uint64_t sweep_avx512(Memory cards) {
  return Avx512::sweep(cards);
}
[[gnu::target("avx512bw")]] uint64_t read_avx512(Memory memory) {
  return Avx512::read(memory);
}
[[gnu::target("avx2")]] uint64_t sweep_avx2(Memory cards) {
  return Avx2::sweep(cards);
}
[[gnu::target("avx2")]] uint64_t read_avx2(Memory memory) {
  return Avx2::read(memory);
}

[[gnu::target("clflushopt")]] void flush_unordered(Memory memory) {
  for (size_t at = 0; at < memory.size(); at += cache_line_bytes) _mm_clflushopt(const_cast<uint8_t*>(&memory[at]));
}

}  // namespace

// The shape of HotSpot's loops: run to the next card that is not clean, and deal with that.
uint64_t sweep_by_byte(Memory cards) {
  uint64_t dirty = 0;
  for (auto card = cards.begin(); card != cards.end(); ++card) {
    while (card != cards.end() && *card == clean_card) ++card;
    if (card == cards.end()) break;
    ++dirty;
  }
  return dirty;
}

uint64_t sweep_by_word(Memory cards) {
  uint64_t dirty = 0;
  for (; cards.size() >= sizeof clean_word; cards = cards.subspan(sizeof clean_word)) {
    if (word_at(cards.data()) != clean_word) [[unlikely]]
      dirty += sweep_by_byte(cards.first(sizeof clean_word));
  }
  return dirty + sweep_by_byte(cards);
}

uint64_t read_by_word(Memory memory) {
  uint64_t sum = 0;
  for (size_t at = 0; at + sizeof sum <= memory.size(); at += sizeof sum) sum += word_at(&memory[at]);
  return sum;
}

std::span<const VectorLoops> vector_loops() {
  static constexpr std::array<VectorLoops, 3> all{
      {{"AVX-512", sweep_avx512, read_avx512}, {"AVX2", sweep_avx2, read_avx2}, {"SSE2", Sse2::sweep, Sse2::read}}};
  return std::span(all).subspan(__builtin_cpu_supports("avx512bw") ? 0 : __builtin_cpu_supports("avx2") ? 1 : 2);
}

void evict(Memory memory) {
  static const bool has_unordered_flush = [] {
    unsigned features = 0;
    unsigned unused = 0;
    return __get_cpuid_count(7, 0, &unused, &features, &unused, &unused) != 0 && (features & bit_CLFLUSHOPT) != 0;
  }();
  if (has_unordered_flush) {
    flush_unordered(memory);
  } else {
    for (size_t at = 0; at < memory.size(); at += cache_line_bytes) _mm_clflush(&memory[at]);
  }
  _mm_mfence();
}

}  // namespace jvmscope::host
