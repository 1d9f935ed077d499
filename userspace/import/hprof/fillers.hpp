// The JVM plugs the unused ends of TLABs and regions with fillers, which a dump shows as int[]. They can be tens of
// megabytes, and differ from run to run, so a comparison of dumps has to find them.
#pragma once

#include <map>

#include "userspace/import/hprof/parser.hpp"

namespace jvmscope::import::hprof {

/// The int[] that look like fillers: whole words long, and either of a rare length or at the end of a region. As a
/// visitor of a second pass, it then clears those that something refers to.
class FillerSuspects : public Visitor {
 public:
  static constexpr bool reads_references = true;

  void consider(uint64_t id, uint32_t length) {
    if (length % 2 == 0 && length >= shortest) note(id, length);
  }

  /// Ends the first pass.
  void settle(size_t id_size);

  void references(std::string_view bytes);

  /// From their identifiers to their lengths.
  const std::map<uint64_t, uint32_t>& arrays() const { return arrays_; }

 private:
  static constexpr uint32_t shortest = 128;  // About what a TLAB keeps back for prefetching.
  static constexpr int filter_bits = 20;

  static size_t filter_index(uint64_t id) { return id * 0x9E3779B97F4A7C15 >> (64 - filter_bits); }

  void note(uint64_t id, uint32_t length);

  std::map<uint32_t, std::vector<uint64_t>> by_length_;
  size_t noted_ = 0;
  std::map<uint64_t, uint32_t> arrays_;
  std::vector<bool> filter_;
  size_t id_size_ = 0;
};

}  // namespace jvmscope::import::hprof
