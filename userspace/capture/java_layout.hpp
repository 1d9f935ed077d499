// Hands what the symbolizer knows of a JVM to the logic that is shared with the kernel side.
#pragma once

#include <optional>

#include "bpf/abi/jvm.h"
#include "symbolizer/hotspot.hpp"

namespace jvmscope::capture {

/// The result's `known` is not set yet.
java_layout layout_for_kernel(const symbolizer::Hotspot& jvm);

/// Why a Java thread is blocked in a futex, just as the scheduler program would have found had it been running.
std::optional<thread_state> read_blocked_state(const symbolizer::Memory& memory, const java_layout& layout,
                                               symbolizer::Address thread_pointer);

}  // namespace jvmscope::capture
