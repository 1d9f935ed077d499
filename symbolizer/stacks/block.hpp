// One of the JVM's C++ objects, fetched with a single read. Each read costs a system call, whatever its size.
#pragma once

#include "symbolizer/memory.hpp"

namespace jvmscope::symbolizer {

class Block {
 public:
  static Result<Block> read(const Memory& memory, Address address, uint64_t size) {
    constexpr uint64_t max_size = 1 << 20;
    return Block(TRY(memory.read_array<uint8_t>(address, size, max_size)));
  }

  /// The offsets come from the target, so one that lies outside gives 0.
  template <class T>
  T get(uint64_t offset) const {
    T value{};
    if (offset < bytes_.size() && bytes_.size() - offset >= sizeof value) {
      std::memcpy(static_cast<void*>(&value), &bytes_[offset], sizeof value);
    }
    return value;
  }

 private:
  explicit Block(std::vector<uint8_t> bytes) : bytes_(std::move(bytes)) {}

  std::vector<uint8_t> bytes_;
};

}  // namespace jvmscope::symbolizer
