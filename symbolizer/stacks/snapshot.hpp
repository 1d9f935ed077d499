// What is copied from a thread at one moment, to be unwound later.
#pragma once

#include <chrono>
#include <optional>

#include "symbolizer/memory.hpp"

namespace jvmscope::symbolizer {

/// CLOCK_MONOTONIC, like the kernel side's times.
using Clock = std::chrono::steady_clock;

/// Where a frame stands. The members are in the order of HotSpot's JavaFrameAnchor.
struct Cursor {
  Address sp;
  Address pc;
  Address fp;

  bool operator==(const Cursor&) const = default;
};

/// The registers in which the interpreter holds what belongs in a frame, while it builds or removes one.
struct InterpreterRegisters {
  Address result;  // Or the return address.
  Address method;
  Address bytecode;  // Or the caller's sp.
};

struct StackCopy {
  Address start;
  std::span<const std::byte> bytes;

  Address end() const { return start + bytes.size(); }
  bool holds(Address slot) const { return slot >= start && slot < end() && end() - slot >= 8; }

  /// Null outside the copy, which no frame can use as a pc, a link or a method.
  Address word(Address slot) const {
    Address value;
    if (holds(slot)) std::memcpy(&value.value, &bytes[slot - start], sizeof value);
    return value;
  }
};

struct Snapshot {
  Clock::time_point time;
  Cursor top{};  // Null if only the anchor is known.
  InterpreterRegisters registers{};
  Cursor anchor{};  // The last Java frame of a thread that has left Java code. Anything, for one of the JVM's own.
  StackCopy stack{};
  bool cut = false;  // The stack goes on past the copy.

  /// The frames that a mounted virtual thread still has in the heap, youngest first. Each starts at the link and the
  /// return address below its top frame.
  std::span<const StackCopy> chunks{};
};

}  // namespace jvmscope::symbolizer
