#include "symbolizer/mappings.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cinttypes>
#include <cstdio>

namespace jvmscope::symbolizer {
namespace {

// Opening a device or a FIFO can block or act on it, so the path is first resolved without opening anything.
Result<Descriptor> reopen_if_regular(const Descriptor& handle, const std::string& path) {
  struct stat status{};
  if (fstat(handle.get(), &status) != 0 || !S_ISREG(status.st_mode)) return fail("{} is not a regular file", path);
  return Descriptor::open(handle.path(), O_RDONLY);
}

}  // namespace

std::vector<Mapping> parse_mappings(std::string_view maps) {
  constexpr std::string_view deleted = " (deleted)";
  std::vector<Mapping> mappings;
  while (!maps.empty()) {
    std::string_view line = maps.substr(0, maps.find('\n'));
    maps.remove_prefix(std::min(line.size() + 1, maps.size()));
    size_t slash = line.find(" /");
    if (slash == std::string_view::npos && line.ends_with(vdso_path)) slash = line.rfind(' ');
    if (slash == std::string_view::npos) continue;

    Mapping mapping;
    mapping.deleted = line.ends_with(deleted);
    if (mapping.deleted) line.remove_suffix(deleted.size());
    char execute = 0;
    if (std::sscanf(std::string(line).c_str(), "%" SCNx64 "-%" SCNx64 " %*c%*c%c%*c %" SCNx64, &mapping.start.value,
                    &mapping.end.value, &execute, &mapping.file_offset) != 4) {
      continue;
    }
    mapping.executable = execute == 'x';
    mapping.path = line.substr(slash + 1);
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

Result<std::vector<Mapping>> read_mappings(Pid pid) {
  return parse_mappings(TRY(read_file(fmt::format("/proc/{}/maps", number(pid)))));
}

Result<Descriptor> open_in_root(Pid pid, const std::string& path) {
  const Descriptor root = TRY(Descriptor::open(fmt::format("/proc/{}/root", number(pid)), O_PATH | O_DIRECTORY));
  const open_how how{.flags = O_PATH | O_CLOEXEC, .mode = 0, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  const Descriptor handle(static_cast<int>(syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how)));
  if (!handle) return fail_errno("cannot open {} of process {}", path, number(pid));
  return reopen_if_regular(handle, path);
}

Result<Descriptor> open_mapped_file(Pid pid, const Mapping& mapping) {
  const auto link = fmt::format("/proc/{}/map_files/{:x}-{:x}", number(pid), mapping.start.value, mapping.end.value);
  const auto handle = Descriptor::open(link, O_PATH);
  if (handle) return reopen_if_regular(*handle, mapping.path);
  // map_files takes a capability even for one's own processes, which `ps` should list without one.
  if (!mapping.deleted) return open_in_root(pid, mapping.path);
  return fail("it has been deleted or replaced, and opening the old file takes CAP_CHECKPOINT_RESTORE");
}

}  // namespace jvmscope::symbolizer
