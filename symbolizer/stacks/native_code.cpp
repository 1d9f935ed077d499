#include "symbolizer/stacks/native_code.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <sys/mman.h>

#include <algorithm>

#include "symbolizer/debug_file.hpp"
#include "symbolizer/stacks/x86.hpp"
#include "userspace/base/text.hpp"

namespace jvmscope::symbolizer {
namespace {

using namespace std::chrono_literals;
using Rule = NativeSite::Rule;

// Reading the mappings takes a lock of the target, and milliseconds if it has thousands of threads.
constexpr Duration stray_refresh_period = 1s;
constexpr Duration refresh_period = 30s;

constexpr uint64_t max_vdso_bytes = 1 << 20;
constexpr size_t max_sites = 1 << 18;

// The frames of any further library go by its name alone.
constexpr uint64_t max_bytes_of_libraries = uint64_t{256} << 20;
constexpr int max_libraries = 256;  // Each keeps a descriptor or two.

/// Where a register is saved, from the caller's sp.
std::optional<int64_t> saved_at(Dwarf_Frame* frame, int number) {
  std::array<Dwarf_Op, 3> storage{};
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_frame_register(frame, number, storage.data(), &operations, &count) != 0 || count != 2) return std::nullopt;
  if (operations[0].atom != DW_OP_call_frame_cfa || operations[1].atom != DW_OP_plus_uconst) return std::nullopt;
  return static_cast<int64_t>(operations[1].number);
}

void read_rule(Dwarf_CFI* table, uint64_t address, NativeSite& site) {
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(table, address, &frame) != 0) return;
  const std::unique_ptr<Dwarf_Frame, decltype(&free)> owner(frame, free);
  bool signal = false;
  const int return_address = dwarf_frame_info(frame, nullptr, nullptr, &signal);
  Dwarf_Op* base = nullptr;
  size_t count = 0;
  if (signal || !saved_at(frame, return_address)) {
    site.rule = signal ? Rule::signal : Rule::root;
  } else if (dwarf_frame_cfa(frame, &base, &count) != 0 || count == 0) {
    return;
  } else if (count == 1 && base->atom == DW_OP_bregx &&
             (base->number == x86::dwarf_sp || base->number == x86::dwarf_fp)) {
    site = {site.frame, base->number == x86::dwarf_sp ? Rule::from_sp : Rule::from_fp,
            static_cast<int64_t>(base->number2), saved_at(frame, x86::dwarf_fp)};
  } else if (base->atom == DW_OP_breg0 + x86::dwarf_sp) {  // The expression of a PLT entry, which has no frame.
    site = {site.frame, Rule::from_sp, word_size, std::nullopt};
  }
}

/// The vDSO has no file, but is mapped whole.
Result<Descriptor> copy_to_file(const Memory& memory, const Mapping& mapping) {
  const auto bytes = TRY(memory.read_array<char>(mapping.start, mapping.end - mapping.start, max_vdso_bytes));
  Descriptor file(memfd_create("vdso", MFD_CLOEXEC));
  TRY(file.write({bytes.data(), bytes.size()}));
  return file;
}

}  // namespace

void NativeCode::read_regions() {
  regions_read_ = Clock::now();
  auto mappings = read_mappings(pid_);
  // The last samples of a process are unwound after its exit.
  if (!mappings || mappings->empty()) return;
  std::map<Address, Region> regions;
  for (Mapping& mapping : *mappings) {
    if (!mapping.executable) continue;
    const Address end = mapping.end;
    const auto known = regions_.find(end);
    if (known != regions_.end() && known->second.mapping.start == mapping.start &&
        known->second.mapping.path == mapping.path) {
      regions.insert(regions_.extract(known));
    } else {
      regions.emplace(end, Region{std::move(mapping)});
    }
  }
  if (!regions_.empty()) sites_.clear();
  regions_ = std::move(regions);
}

NativeCode::Region* NativeCode::find_region(Address pc) {
  const auto found = regions_.upper_bound(pc);
  return found != regions_.end() && pc >= found->second.mapping.start ? &found->second : nullptr;
}

const NativeSite* NativeCode::find(Address pc, Clock::time_point time) {
  if (regions_read_ == Clock::time_point() || time > regions_read_ + refresh_period) read_regions();
  if (const auto known = sites_.find(pc.value); known != sites_.end()) return &known->second;
  if (find_region(pc) == nullptr && time > regions_read_ && Clock::now() > regions_read_ + stray_refresh_period) {
    read_regions();
  }
  if (sites_.size() > max_sites) sites_.clear();
  Region* region = find_region(pc);
  return region != nullptr ? &sites_.emplace(pc.value, decode(*region, pc)).first->second : nullptr;
}

Result<std::unique_ptr<NativeCode::Library>> NativeCode::open(const Mapping& mapping) const {
  int libraries = 0;
  uint64_t bytes = 0;
  for (const auto& [end, region] : regions_) {
    if (!region.library) continue;
    ++libraries;
    bytes += region.library->elf.table_bytes();
  }
  if (libraries >= max_libraries || bytes > max_bytes_of_libraries) return fail("too many libraries are open");

  ElfFile elf = TRY(
      ElfFile::open(TRY(mapping.path == vdso_path ? copy_to_file(memory_, mapping) : open_mapped_file(pid_, mapping))));
  add_debug_symbols(elf, pid_, mapping.path);
  ElfFile::UnwindTable table = elf.unwind_table();
  std::vector symbols(elf.symbols().begin(), elf.symbols().end());
  // Of several names for one function the last is taken, and the shortest is the one that people know.
  std::ranges::sort(symbols, {}, [](const auto& symbol) { return std::pair(symbol.address, ~symbol.name.size()); });
  return std::make_unique<Library>(Library{std::move(elf), std::move(table), std::move(symbols)});
}

NativeSite NativeCode::decode(Region& region, Address pc) {
  if (!std::exchange(region.opened, true)) region.library = open(region.mapping).value_or(nullptr);
  const std::string file = valid_utf8(region.mapping.file_name());
  Frame frame{FrameKind::native, file, file};
  NativeSite site;
  const Library* library = region.library.get();
  const uint64_t file_offset = region.mapping.file_offset + (pc - region.mapping.start);
  if (const auto address = library != nullptr ? library->elf.address_of(file_offset) : std::nullopt) {
    const auto next = std::ranges::upper_bound(library->symbols, *address, {}, &ElfFile::Symbol::address);
    if (next != library->symbols.begin() && *address - next[-1].address < next[-1].size) {
      frame.name = function_name(next[-1].name);
    }
    read_rule(library->unwind_table.get(), *address, site);
  }
  site.frame = frames_.intern(std::move(frame));
  return site;
}

}  // namespace jvmscope::symbolizer
