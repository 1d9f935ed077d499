#include "symbolizer/libjvm.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <mutex>

#include "symbolizer/debug_file.hpp"

namespace jvmscope::symbolizer {
namespace {

// Its symbols take 7 MB, and a host's JVMs mostly run the same few files. A stripped file is small, and is not shared:
// its debug file may come from one process's root, which has no say in where another's probes go.
Result<std::shared_ptr<const ElfFile>> read_or_share(Pid pid, const Mapping& mapping) {
  static std::mutex mutex;
  static std::map<std::tuple<dev_t, ino_t, time_t, long>, std::weak_ptr<const ElfFile>> in_use;

  Descriptor file = TRY(open_mapped_file(pid, mapping));
  struct stat status{};
  if (fstat(file.get(), &status) != 0) return fail("{}", std::strerror(errno));
  const std::scoped_lock lock(mutex);
  std::erase_if(in_use, [](const auto& entry) { return entry.second.expired(); });
  auto& known = in_use[{status.st_dev, status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec}];
  if (auto shared = known.lock()) return shared;

  auto elf = std::make_shared<ElfFile>(TRY(ElfFile::open(std::move(file))));
  if (!elf->is_stripped()) known = elf;
  add_debug_symbols(*elf, pid, mapping.path);
  return elf;
}

}  // namespace

std::optional<Mapping> find_libjvm(std::span<const Mapping> mappings) {
  // A debugger or a backup may map the file as well, but not as code.
  const auto code = std::ranges::find_if(
      mappings, [](const Mapping& mapping) { return mapping.executable && mapping.file_name() == "libjvm.so"; });
  if (code == mappings.end()) return std::nullopt;
  auto first = code;
  while (first != mappings.begin() && first->file_offset != 0 && first[-1].path == code->path) --first;
  return *first;
}

Result<Libjvm> Libjvm::open(Pid pid, const Mapping& first_mapping) {
  auto elf = read_or_share(pid, first_mapping);
  if (!elf) return fail("cannot read {}: {}", first_mapping.path, elf.error().message);
  const auto linked_at = (*elf)->address_of(first_mapping.file_offset);
  if (!linked_at) return fail("{} is not mapped as its segments say", first_mapping.path);
  return Libjvm(*std::move(elf), first_mapping.path, first_mapping.start - *linked_at);
}

Result<Address> Libjvm::address_of(std::string_view symbol) const {
  const auto found = elf_->find(symbol);
  if (!found) return fail("{} has no symbol {}", path_, symbol);
  return address_of(*found);
}

}  // namespace jvmscope::symbolizer
