// The pieces of a heap dump with identifiers of eight bytes, for tests that lay one out.
#pragma once

#include <cstdint>
#include <string>

namespace jvmscope::tests::hprof {

/// A big-endian number of `size` bytes.
inline std::string big(uint64_t value, int size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(value >> (8 * size));
  return bytes;
}

inline std::string file_header() {
  return std::string("JAVA PROFILE 1.0.2") + '\0' + big(8, 4) + big(0, 8);
}

inline std::string record(uint8_t tag, const std::string& body) {
  return big(tag, 1) + big(0, 4) + big(body.size(), 4) + body;
}

/// The two records that give a class its name.
inline std::string named_class(uint64_t id, const std::string& name) {
  return record(1, big(id + 1, 8) + name) + record(2, big(1, 4) + big(id, 8) + big(0, 4) + big(id + 1, 8));
}

/// The entries as a heap of one segment, with its end.
inline std::string heap(const std::string& entries) {
  return record(0x1C, entries) + record(0x2C, "");
}

}  // namespace jvmscope::tests::hprof
