#include "symbolizer/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fmt/format.h>
#include <gelf.h>

#include <algorithm>
#include <array>

namespace jvmscope::symbolizer {
namespace {

// libjvm.so's largest table, its symbol names, is 4 MB.
constexpr uint64_t max_table_bytes = uint64_t{256} << 20;
constexpr size_t max_name_length = 1024;
constexpr size_t max_probe_sites = 10'000;  // HotSpot has 600.
constexpr size_t max_sites_of_a_probe = 64;

/// Null for a file that has no sections, or counts them or its segments outside its header. The libraries would then
/// allocate as much as a sparse file cares to claim.
Elf* begin_elf(const Descriptor& file) {
  Elf64_Ehdr header{};
  if (pread(file.get(), &header, sizeof header, 0) != sizeof header) return nullptr;
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phnum == PN_XNUM || header.e_shnum == 0) return nullptr;
  elf_version(EV_CURRENT);
  // Read and not mapped: the owner of a mapped file could cut it short, and end us with SIGBUS.
  return elf_begin(file.get(), ELF_C_READ, nullptr);
}

template <class Visitor>
void for_each_section(Elf* elf, const Visitor& visit) {
  GElf_Shdr header;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    if (gelf_getshdr(section, &header) != nullptr) visit(section, header);
  }
}

/// Empty if there is none. Unlike elf_strptr it never looks further than a name is long.
std::string_view string_at(Elf* elf, size_t section, size_t offset) {
  Elf_Scn* table = elf_getscn(elf, section);
  GElf_Shdr header;
  const bool has_strings = gelf_getshdr(table, &header) != nullptr && header.sh_type == SHT_STRTAB;
  const Elf_Data* data = has_strings ? elf_getdata(table, nullptr) : nullptr;
  if (data == nullptr || data->d_buf == nullptr || offset >= data->d_size) return {};
  const std::string_view rest(static_cast<const char*>(data->d_buf) + offset, data->d_size - offset);
  return rest.ends_with('\0') ? rest.substr(0, std::min(rest.substr(0, max_name_length).find('\0'), max_name_length))
                              : "";
}

bool holds_symbols(const GElf_Shdr& header) {
  return header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM;
}

/// What reading a section will take. A compressed one could take anything.
uint64_t cost_of(const GElf_Shdr& header) {
  return (header.sh_flags & SHF_COMPRESSED) != 0 ? max_table_bytes + 1 : std::min(header.sh_size, max_table_bytes + 1);
}

}  // namespace

ElfFile::ElfFile(Descriptor file) : file_(std::move(file)), elf_(begin_elf(file_), elf_end) {}

Result<ElfFile> ElfFile::open(Descriptor file) {
  ElfFile opened(std::move(file));
  Elf* elf = opened.elf_.get();
  size_t segment_count = 0;
  if (elf_kind(elf) != ELF_K_ELF || elf_getphdrnum(elf, &segment_count) != 0 || elf_nextscn(elf, nullptr) == nullptr) {
    return fail("not a 64-bit ELF file with sections");
  }

  GElf_Phdr segment;
  for (int i = 0; std::cmp_less(i, segment_count) && gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_LOAD) opened.segments_.push_back({segment.p_vaddr, segment.p_offset, segment.p_filesz});
  }

  opened.measure_tables();
  if (opened.table_bytes_ > max_table_bytes) return fail("its tables are larger than {} MiB", max_table_bytes >> 20);
  for_each_section(elf, [&](Elf_Scn* section, const GElf_Shdr& header) {
    if (holds_symbols(header)) opened.read_symbols(section, header.sh_link);
    if (header.sh_type == SHT_SYMTAB) opened.stripped_ = false;
    if (header.sh_type == SHT_NOTE) opened.read_probes(section);
  });
  return opened;
}

void ElfFile::measure_tables() {
  for_each_section(elf_.get(), [&](Elf_Scn*, const GElf_Shdr& header) {
    if (holds_symbols(header) || header.sh_type == SHT_NOTE || header.sh_type == SHT_STRTAB)
      table_bytes_ += cost_of(header);
  });
  size_t names = 0;
  if (table_bytes_ > max_table_bytes || elf_getshdrstrndx(elf_.get(), &names) != 0) return;
  for_each_section(elf_.get(), [&](Elf_Scn*, const GElf_Shdr& header) {
    const std::string_view name = string_at(elf_.get(), names, header.sh_name);
    if (name == ".rodata") constants_ = {".rodata", header.sh_addr, header.sh_size};
    has_unwind_section_ |= name == ".eh_frame";
    has_debug_link_ |= name == ".gnu_debuglink";
    const bool is_read = name.starts_with(".eh_frame") || name == ".gnu_debuglink";
    if (is_read && header.sh_type != SHT_NOBITS) table_bytes_ += cost_of(header);
  });
}

// Without the section libdw would go by segments, and read the whole file.
ElfFile::UnwindTable ElfFile::unwind_table() const {
  return {has_unwind_section_ ? dwarf_getcfi_elf(elf_.get()) : nullptr, dwarf_cfi_end};
}

void ElfFile::read_symbols(Elf_Scn* section, size_t names) {
  Elf_Data* data = elf_getdata(section, nullptr);
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    const int type = GELF_ST_TYPE(symbol.st_info);
    if (symbol.st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_OBJECT)) continue;
    const std::string_view name = string_at(elf_.get(), names, symbol.st_name);
    if (!name.empty()) symbols_.push_back({name, symbol.st_value, symbol.st_size});
  }
}

// A probe's note holds three addresses, its own first, and then its provider, its name and its arguments.
void ElfFile::read_probes(Elf_Scn* section) {
  constexpr uint32_t stapsdt_type = 3;
  constexpr size_t addresses_size = 3 * sizeof(uint64_t);
  Elf_Data* data = elf_getdata(section, nullptr);
  GElf_Nhdr note;
  size_t owner = 0;
  size_t body = 0;
  for (size_t next = 0;
       (next = gelf_getnote(data, next, &note, &owner, &body)) != 0 && probes_.size() < max_probe_sites;) {
    const std::string_view bytes(static_cast<const char*>(data->d_buf), data->d_size);
    if (note.n_type != stapsdt_type || !bytes.substr(owner).starts_with("stapsdt") || note.n_descsz < addresses_size) {
      continue;
    }
    std::string_view strings = bytes.substr(body + addresses_size, note.n_descsz - addresses_size);
    std::array<std::string_view, 3> parts;
    for (std::string_view& part : parts) {
      part = strings.substr(0, strings.find('\0'));
      strings.remove_prefix(std::min(part.size() + 1, strings.size()));
    }
    ProbeSite site{0, std::string(parts[2])};
    std::memcpy(&site.address, &bytes[body], sizeof site.address);
    std::string key = fmt::format("{}:{}", parts[0], parts[1]);
    if (probes_.count(key) < max_sites_of_a_probe) probes_.emplace(std::move(key), std::move(site));
  }
}

std::optional<ElfFile::Symbol> ElfFile::find(std::string_view name) const {
  const auto found = std::ranges::find(symbols_, name, &Symbol::name);
  return found == symbols_.end() ? std::nullopt : std::optional(*found);
}

std::optional<ElfFile::Symbol> ElfFile::find_function(std::string_view prefix) const {
  const auto found = std::ranges::find_if(symbols_, [&](const Symbol& symbol) {
    return symbol.name.starts_with(prefix) && symbol.name.find('.') == std::string_view::npos;
  });
  return found == symbols_.end() ? std::nullopt : std::optional(*found);
}

std::vector<ElfFile::ProbeSite> ElfFile::probe_sites(std::string_view provider, std::string_view name) const {
  std::vector<ProbeSite> sites;
  const auto [first, last] = probes_.equal_range(fmt::format("{}:{}", provider, name));
  std::transform(first, last, std::back_inserter(sites), [](const auto& entry) { return entry.second; });
  return sites;
}

ElfFile::DebugIdentity ElfFile::debug_identity() const {
  DebugIdentity identity;
  const void* id = nullptr;
  if (const ssize_t size = dwelf_elf_gnu_build_id(elf_.get(), &id); size > 0) {
    identity.build_id = fmt::format("{:02x}", fmt::join(std::span(static_cast<const uint8_t*>(id), size), ""));
  }
  const char* link = has_debug_link_ ? dwelf_elf_gnu_debuglink(elf_.get(), &identity.link_checksum) : nullptr;
  if (link != nullptr) identity.link = link;
  return identity;
}

void ElfFile::add_symbols(ElfFile debug_file) {
  debug_file_ = std::make_unique<ElfFile>(std::move(debug_file));
  symbols_.insert(symbols_.end(), debug_file_->symbols_.begin(), debug_file_->symbols_.end());
  stripped_ = debug_file_->stripped_;
  table_bytes_ += debug_file_->table_bytes_;
}

std::optional<uint64_t> ElfFile::file_offset_of(uint64_t address) const {
  for (const Segment& segment : segments_) {
    if (address - segment.address < segment.size) return address - segment.address + segment.file_offset;
  }
  return std::nullopt;
}

// A segment is mapped from the start of its first page, so an offset may lie a little before it.
std::optional<uint64_t> ElfFile::address_of(uint64_t file_offset) const {
  for (const Segment& segment : segments_) {
    if (file_offset < segment.file_offset + segment.size) return file_offset - segment.file_offset + segment.address;
  }
  return std::nullopt;
}

}  // namespace jvmscope::symbolizer
