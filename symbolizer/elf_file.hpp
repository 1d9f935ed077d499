// The symbols, segments and USDT notes of an ELF file.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "userspace/base/descriptor.hpp"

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

  static Result<ElfFile> open(Descriptor file);

  const Descriptor& file() const { return file_; }

  /// The functions and objects of both symbol tables.
  std::span<const Symbol> symbols() const { return symbols_; }

  std::optional<Symbol> find(std::string_view name) const;

  /// Finds a function whatever its parameters, by its mangled name up to the `E`. The compiler's clones and cold parts
  /// are passed over: they are not entries, or take other arguments.
  std::optional<Symbol> find_function(std::string_view prefix) const;

  bool has_probe(std::string_view provider, std::string_view name) const;

  std::optional<uint64_t> file_offset_of(uint64_t address) const;
  std::optional<uint64_t> address_of(uint64_t file_offset) const;

 private:
  struct Segment {
    uint64_t address;
    uint64_t file_offset;
    uint64_t size;
  };

  explicit ElfFile(Descriptor file);

  void read_symbols(Elf_Scn* section, size_t names);
  void read_probes(Elf_Scn* section);

  Descriptor file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::vector<Segment> segments_;
  std::vector<Symbol> symbols_;
  std::set<std::string, std::less<>> probes_;
};

}  // namespace jvmscope::symbolizer
