// HPROF heap dumps as a source of records. docs/reference/alloc.md says what is read, and within which limits.
#pragma once

#include <memory>
#include <string>

#include "userspace/records/source.hpp"

namespace jvmscope::import {

/// What to do about the int[] that look like the JVM's fillers.
enum class Fillers {
  keep,  // As jmap does.
  drop,  // Those that nothing refers to. That takes a second pass, so a pipe keeps them.
};

/// Whether this is a regular file that starts as a heap dump does, once it is unpacked.
bool is_heap_dump(const std::string& path);

/// Fails only if it is no heap dump at all. Of a damaged one, the census has what could be read, and says so.
Result<records::Census> read_heap_dump(std::string_view bytes, Fillers fillers = Fillers::keep);

/// Likewise for a file, which may be compressed. "-" is the standard input.
Result<std::unique_ptr<records::Source>> open_heap_dump(const std::string& path, Fillers fillers = Fillers::keep);

}  // namespace jvmscope::import
