// The symbols, segments and USDT notes of an ELF file.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "userspace/base/descriptor.hpp"

struct Dwarf_CFI_s;
struct Elf;
struct Elf_Scn;

namespace jvmscope::symbolizer {

class ElfFile {
 public:
  struct Symbol {
    std::string_view name;
    uint64_t address;  // As linked. Add the load bias for an address in a process.
    uint64_t size;
  };

  /// One of the places of a USDT probe.
  struct ProbeSite {
    uint64_t address;
    std::string arguments;  // In the assembler's syntax: "8@%r12 -4@-88(%rbp)".
  };

  /// How a file names the separate file that has its symbols. Either part may be empty.
  struct DebugIdentity {
    std::string build_id;  // In hexadecimal.
    std::string link;
    uint32_t link_checksum = 0;
  };

  static Result<ElfFile> open(Descriptor file);

  const Descriptor& file() const { return file_; }

  /// From .eh_frame, or null. This file must outlive it.
  using UnwindTable = std::unique_ptr<Dwarf_CFI_s, int (*)(Dwarf_CFI_s*)>;
  UnwindTable unwind_table() const;

  /// How much of the file is, or may come to be, in memory.
  uint64_t table_bytes() const { return table_bytes_; }

  /// The functions and objects of both symbol tables.
  std::span<const Symbol> symbols() const { return symbols_; }

  std::optional<Symbol> find(std::string_view name) const;

  /// Its .rodata, which has no size if there is none.
  const Symbol& constants() const { return constants_; }

  /// Finds a function whatever its parameters, by its mangled name up to the `E`. The compiler's clones and cold parts
  /// are passed over: they are not entries, or take other arguments.
  std::optional<Symbol> find_function(std::string_view prefix) const;

  std::vector<ProbeSite> probe_sites(std::string_view provider, std::string_view name) const;

  /// Whether it has only the symbols that it exports.
  bool is_stripped() const { return stripped_; }
  DebugIdentity debug_identity() const;

  /// Adds the symbols of its debug file. The caller must have made sure that it is of this very build.
  void add_symbols(ElfFile debug_file);

  std::optional<uint64_t> file_offset_of(uint64_t address) const;
  std::optional<uint64_t> address_of(uint64_t file_offset) const;

 private:
  struct Segment {
    uint64_t address;
    uint64_t file_offset;
    uint64_t size;
  };

  explicit ElfFile(Descriptor file);

  void measure_tables();
  void read_symbols(Elf_Scn* section, size_t names);
  void read_probes(Elf_Scn* section);

  Descriptor file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::vector<Segment> segments_;
  std::vector<Symbol> symbols_;
  Symbol constants_{};
  std::multimap<std::string, ProbeSite> probes_;  // By "provider:name".
  bool stripped_ = true;
  bool has_unwind_section_ = false;
  bool has_debug_link_ = false;
  uint64_t table_bytes_ = 0;
  std::unique_ptr<ElfFile> debug_file_;
};

}  // namespace jvmscope::symbolizer
