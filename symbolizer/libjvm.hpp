// The libjvm.so that a process has loaded.
#pragma once

#include <optional>

#include "symbolizer/elf_file.hpp"
#include "symbolizer/mappings.hpp"

namespace jvmscope::symbolizer {

/// The first mapping of libjvm.so, which is what makes a process a JVM, whatever its name.
std::optional<Mapping> find_libjvm(std::span<const Mapping> mappings);

class Libjvm {
 public:
  static Result<Libjvm> open(Pid pid, const Mapping& first_mapping);

  const ElfFile& elf() const { return *elf_; }
  const std::string& path() const { return path_; }

  /// OpenJ9 ships a libjvm.so too, which has none of HotSpot's tables.
  bool is_hotspot() const { return elf_->find("gHotSpotVMStructs").has_value(); }

  Address address_of(const ElfFile::Symbol& symbol) const { return bias_ + symbol.address; }
  Result<Address> address_of(std::string_view symbol) const;

 private:
  Libjvm(std::shared_ptr<const ElfFile> elf, std::string path, Address bias)
      : elf_(std::move(elf)), path_(std::move(path)), bias_(bias) {}

  std::shared_ptr<const ElfFile> elf_;
  std::string path_;
  Address bias_;
};

}  // namespace jvmscope::symbolizer
