// VMStructs: the tables in which HotSpot describes its own types, fields and constants. Even a stripped build has them.
#pragma once

#include <initializer_list>
#include <map>
#include <string>

#include "symbolizer/libjvm.hpp"

namespace jvmscope::symbolizer {

class VmStructs {
 public:
  /// The names that one thing has had in different releases. The first that exists is taken.
  using Aliases = std::initializer_list<std::string_view>;

  struct Field {
    std::string type;
    uint32_t offset = 0;
    Address address;  // Of a static field.
  };

  /// Reads the live process: static initialisers fill the tables in, so the file's are incomplete.
  static Result<VmStructs> read(const Memory& memory, const Libjvm& libjvm);

  /// Finds "Type::field" in the type or its superclasses, between which fields move from release to release.
  Result<const Field*> field(Aliases names) const;

  bool has(std::string_view name) const { return find(name) != nullptr; }
  Result<uint32_t> offset(Aliases names) const;
  Result<Address> address(Aliases names) const;
  Result<uint32_t> size_of(Aliases types) const;
  Result<int64_t> constant(Aliases names) const;

 private:
  struct Type {
    std::string superclass;
    uint32_t size = 0;
  };

  const Field* find(std::string_view name) const;

  std::map<std::string, Field, std::less<>> fields_;
  std::map<std::string, Type, std::less<>> types_;
  std::map<std::string, int64_t, std::less<>> constants_;
};

}  // namespace jvmscope::symbolizer
