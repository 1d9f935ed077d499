// The places in a libjvm.so that mark the moments of a safepoint and the exit of a thread.
#pragma once

#include <variant>

#include "symbolizer/elf_file.hpp"

namespace jvmscope::symbolizer {

/// What a build offers to time its pauses with.
enum class Tier { usdt, symbols, counters };

struct UsdtProbe {
  const char* provider;
  const char* name;
};

struct FunctionEntry {
  uint64_t file_offset;
};

/// Empty if the build has no such place.
using ProbePoint = std::variant<std::monostate, UsdtProbe, FunctionEntry>;

struct ProbePoints {
  Tier tier = Tier::counters;

  ProbePoint safepoint_begin;
  ProbePoint synchronized;
  ProbePoint operation_begin;  // A probe passes the operation's name, and a function the VM_Operation.
  ProbePoint operation_end;    // The application is still stopped.
  ProbePoint safepoint_end;

  /// `synchronized` and `safepoint_end` are passed the very durations that the JVM logs.
  bool pass_durations = false;

  /// Passed the JavaThread, after its last allocation.
  ProbePoint thread_exit;
};

ProbePoints find_probe_points(const ElfFile& libjvm);

}  // namespace jvmscope::symbolizer
