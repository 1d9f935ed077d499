#include "symbolizer/libjvm.hpp"

#include <algorithm>

#include "symbolizer/debug_file.hpp"

namespace jvmscope::symbolizer {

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
  auto elf = open_mapped_file(pid, first_mapping).and_then(ElfFile::open);
  if (!elf) return fail("cannot read {}: {}", first_mapping.path, elf.error().message);
  const auto linked_at = elf->address_of(first_mapping.file_offset);
  if (!linked_at) return fail("{} is not mapped as its segments say", first_mapping.path);
  add_debug_symbols(*elf, pid, first_mapping.path);
  return Libjvm(*std::move(elf), first_mapping.path, first_mapping.start - *linked_at);
}

Result<Address> Libjvm::address_of(std::string_view symbol) const {
  const auto found = elf_.find(symbol);
  if (!found) return fail("{} has no symbol {}", path_, symbol);
  return address_of(*found);
}

}  // namespace jvmscope::symbolizer
