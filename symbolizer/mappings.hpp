// The files that a process has mapped, and a way to open them that works for containers and deleted files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "symbolizer/memory.hpp"
#include "userspace/base/descriptor.hpp"

namespace jvmscope::symbolizer {

struct Mapping {
  Address start;
  Address end;
  uint64_t file_offset = 0;
  bool executable = false;
  bool deleted = false;  // Or replaced.
  std::string path;      // As the process sees it, without the kernel's " (deleted)".

  std::string_view file_name() const { return std::string_view(path).substr(path.rfind('/') + 1); }
};

inline constexpr std::string_view vdso_path = "[vdso]";

/// The mappings of files, and the vDSO, in the text of /proc/PID/maps.
std::vector<Mapping> parse_mappings(std::string_view maps);

Result<std::vector<Mapping>> read_mappings(Pid pid);

/// Opens a regular file as the process would find it. Neither ".." nor a symbolic link can leave its root.
Result<Descriptor> open_in_root(Pid pid, const std::string& path);

/// Opens the very file that is mapped, whatever is at its path now.
Result<Descriptor> open_mapped_file(Pid pid, const Mapping& mapping);

}  // namespace jvmscope::symbolizer
