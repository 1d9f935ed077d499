// Frames as they are shown, each kept once. A stack is a list of their numbers.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

#include "userspace/base/class_name.hpp"

namespace jvmscope::symbolizer {

enum class FrameKind {
  interpreted,
  c1,
  c2,
  inlined,
  native_method,  // A Java method that is declared `native`.
  stub,
  native,
  kernel,
  marker,  // Stands for the frames that are missing.
  klass,   // The class of an allocated object, or of a lock.
};

struct Frame {
  FrameKind kind;
  std::string name;          // "java.lang.Thread.run", "Monitor::wait". Valid UTF-8.
  std::string file{};        // The source of a Java method, or the library of a native function.
  int32_t line = 0;          // 0 if it is not known.
  bool approximate = false;  // The line and the inlining are those of the next call or poll.

  bool operator==(const Frame&) const = default;
  bool is_java() const { return kind <= FrameKind::native_method; }
};

using FrameId = uint32_t;

/// What each of the unwinder's caches may hold. Its owner empties them long before, unless one stack alone fills them.
inline constexpr size_t max_cache_bytes = size_t{64} << 20;

class FrameTable {
 public:
  /// Once it is full, any new frame becomes a marker.
  FrameId intern(Frame frame);
  const Frame& operator[](FrameId id) const { return *frames_[id]; }
  size_t bytes() const { return bytes_; }

 private:
  struct Hash {
    size_t operator()(const Frame& frame) const;
  };

  std::unordered_map<Frame, FrameId, Hash> ids_;
  std::deque<const Frame*> frames_;
  size_t bytes_ = 0;
};

/// A C++ function without its parameters, or a C function as it is.
std::string function_name(std::string_view symbol);

}  // namespace jvmscope::symbolizer
