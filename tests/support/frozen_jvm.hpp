// A real JVM that has been stopped, and lies about its memory on request: a process that only pretends to be a JVM, and
// does it well enough to lead the readers deep.
#pragma once

#include <map>
#include <set>

#include "symbolizer/libjvm.hpp"
#include "tests/support/jdk.hpp"

namespace jvmscope::tests {

class FrozenJvm final : public symbolizer::Memory {
 public:
  using Address = symbolizer::Address;

  /// The bytes of a lie: which read it is about, where in that, what kind it is, and a value.
  static constexpr size_t lie_bytes = 16;

  FrozenJvm(const Jdk& jdk, const Arguments& flags);

  const Child& process() const { return process_; }
  const symbolizer::Libjvm& libjvm() const { return libjvm_; }

  Result<> read_bytes(Address address, std::span<std::byte> bytes) const override;

  /// The lies will be about what has been read since `forget_reads`, up to now.
  void stop_learning();
  void forget_reads() { learnt_.clear(); }

  /// Replaces the lies so far. Any bytes will do.
  void lie(std::span<const uint8_t> lies);

  /// Writes the lies into the process itself, for another program to read, and takes the earlier ones back.
  void write_lies();

 private:
  using Read = std::pair<Address, size_t>;

  Address place(uint32_t read, uint16_t within) const;

  Child process_;
  symbolizer::Libjvm libjvm_;
  symbolizer::ProcessMemory truth_;
  symbolizer::CachedMemory cached_truth_;
  mutable std::set<Read> learnt_;
  std::vector<Read> reads_;
  std::map<Address, std::byte> lies_;
  std::map<Address, std::byte> overwritten_;
};

/// One of each release, each with another collector and layout of objects.
std::vector<std::pair<Jdk, Arguments>> varied_jvms();

/// Puts every reader of the symbolizer to work on it. Returns how many frames were found, or why it is not a JVM.
Result<size_t> read_everything(const FrozenJvm& jvm);

}  // namespace jvmscope::tests
