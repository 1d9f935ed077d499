// Reads from a JVM's classes how large their objects are.
#pragma once

#include "symbolizer/census/object_walker.hpp"
#include "symbolizer/hotspot.hpp"

namespace jvmscope::symbolizer {

/// The arguments must outlive the result.
Result<std::unique_ptr<ObjectWalker>> make_walker(const Memory& memory, const Hotspot& jvm);

uint32_t object_alignment(const Hotspot& jvm);

}  // namespace jvmscope::symbolizer
