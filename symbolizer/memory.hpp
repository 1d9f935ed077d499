// The memory of a target process. It is untrusted and changes under the reader, so every read can fail.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "userspace/base/ids.hpp"
#include "userspace/base/result.hpp"

namespace jvmscope::symbolizer {

/// An address in the target, which must never be taken for one of ours.
struct Address {
  uint64_t value = 0;

  explicit operator bool() const { return value != 0; }
  auto operator<=>(const Address&) const = default;
  Address operator+(uint64_t offset) const { return {value + offset}; }
  Address operator-(uint64_t offset) const { return {value - offset}; }
  int64_t operator-(Address other) const { return static_cast<int64_t>(value - other.value); }
};

inline constexpr uint64_t word_size = sizeof(Address);

class Memory {
 public:
  virtual ~Memory() = default;

  /// Fills all of `bytes`, or fails.
  virtual Result<> read_bytes(Address address, std::span<std::byte> bytes) const = 0;

  template <class T>
  Result<T> read(Address address) const {
    T value{};
    TRY(read_bytes(address, std::as_writable_bytes(std::span(&value, 1))));
    return value;
  }

  /// `count` comes from the target, so the caller says how many would be absurd.
  template <class T>
  Result<std::vector<T>> read_array(Address address, uint64_t count, uint64_t limit) const {
    if (count > limit) return fail("the array at {:#x} claims {} elements", address.value, count);
    std::vector<T> values(count);
    TRY(read_bytes(address, std::as_writable_bytes(std::span(values))));
    return values;
  }

  /// Reads a pointer that must not be null.
  Result<Address> follow(Address address) const;

  /// Reads a C string, cut at `limit` bytes.
  Result<std::string> read_string(Address address, size_t limit = 256) const;
};

/// Reads a live process without stopping it.
class ProcessMemory final : public Memory {
 public:
  /// A pid can pass to another process, and a process can go on to run another program. `is_same` is asked after each
  /// read, which fails if it says no.
  explicit ProcessMemory(Pid pid, std::function<bool()> is_same = {}) : pid_(pid), is_same_(std::move(is_same)) {}

  Result<> read_bytes(Address address, std::span<std::byte> bytes) const override;

 private:
  Pid pid_;
  std::function<bool()> is_same_;
};

/// Reads each page once. For tables that do not change, and whose thousands of small strings lie close together.
class CachedMemory final : public Memory {
 public:
  explicit CachedMemory(const Memory& source) : source_(source) {}

  Result<> read_bytes(Address address, std::span<std::byte> bytes) const override;

 private:
  static constexpr uint64_t page_size = 4096;
  static constexpr size_t max_pages = 2048;

  const Memory& source_;
  mutable std::unordered_map<uint64_t, std::array<std::byte, page_size>> pages_;
};

}  // namespace jvmscope::symbolizer
