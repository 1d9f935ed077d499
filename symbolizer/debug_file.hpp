// Finds the separate file that holds the symbols of a stripped library.
#pragma once

#include "symbolizer/elf_file.hpp"
#include "userspace/base/ids.hpp"

namespace jvmscope::symbolizer {

/// Looks where gdb does, by build id and by debug link, in the process's root and then in ours. `path` is the library's
/// as the process sees it. A file of another build is never taken: probes go where its symbols say.
void add_debug_symbols(ElfFile& library, Pid pid, const std::string& path);

}  // namespace jvmscope::symbolizer
