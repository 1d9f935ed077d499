#include "symbolizer/vm_structs.hpp"

#include <fmt/format.h>

#include <functional>

namespace jvmscope::symbolizer {
namespace {

constexpr int max_entries = 20'000;  // Builds with JVMCI have 2,000.
constexpr int max_ancestors = 16;

/// One of the tables. Its own shape is given by exported variables, such as gHotSpotVMTypeEntrySizeOffset.
struct Table {
  const Memory& memory;
  const Libjvm& libjvm;
  std::string_view name;

  Result<uint64_t> variable(std::string_view suffix) const {
    return memory.read<uint64_t>(TRY(libjvm.address_of(fmt::format("gHotSpotVM{}{}", name, suffix))));
  }

  Result<uint64_t> column(std::string_view column_name) const {
    return variable(fmt::format("Entry{}Offset", column_name));
  }

  /// A null pointer reads as the empty string.
  Result<std::string> text(Address pointer) const {
    const Address start = TRY(memory.read<Address>(pointer));
    return start ? memory.read_string(start) : std::string();
  }

  /// Visits the entries up to the one with no name.
  Result<> for_each(std::string_view name_column, const std::function<Result<>(Address, std::string)>& visit) const {
    const uint64_t stride = TRY(variable("EntryArrayStride"));
    const uint64_t name_offset = TRY(column(name_column));
    Address entry{TRY(variable("s"))};
    if (stride == 0) return fail("VMStructs are not filled in yet");
    for (int i = 0; i < max_entries; ++i, entry = entry + stride) {
      std::string entry_name = TRY(text(entry + name_offset));
      if (entry_name.empty()) return {};
      TRY(visit(entry, std::move(entry_name)));
    }
    return fail("the {} table of VMStructs has no end", name);
  }
};

template <class Value>
Result<> read_constants(const Table& table, std::map<std::string, int64_t, std::less<>>& constants) {
  const uint64_t value = TRY(table.column("Value"));
  return table.for_each("Name", [&](Address entry, std::string name) -> Result<> {
    constants.emplace(std::move(name), TRY(table.memory.read<Value>(entry + value)));
    return {};
  });
}

tl::unexpected<Error> missing(VmStructs::Aliases names) {
  return fail("this JVM's VMStructs have no {}", fmt::join(names, " or "));
}

}  // namespace

Result<VmStructs> VmStructs::read(const Memory& memory, const Libjvm& libjvm) {
  VmStructs structs;

  const Table fields{memory, libjvm, "Struct"};
  const uint64_t field_name = TRY(fields.column("FieldName"));
  const uint64_t field_type = TRY(fields.column("TypeString"));
  const uint64_t field_offset = TRY(fields.column("Offset"));
  const uint64_t field_address = TRY(fields.column("Address"));
  TRY(fields.for_each("TypeName", [&](Address entry, const std::string& type) -> Result<> {
    Field& field = structs.fields_[type + "::" + TRY(fields.text(entry + field_name))];
    field.type = TRY(fields.text(entry + field_type));
    field.offset = TRY(memory.read<uint32_t>(entry + field_offset));
    field.address = TRY(memory.read<Address>(entry + field_address));
    return {};
  }));

  const Table types{memory, libjvm, "Type"};
  const uint64_t superclass = TRY(types.column("SuperclassName"));
  const uint64_t size = TRY(types.column("Size"));
  TRY(types.for_each("TypeName", [&](Address entry, std::string name) -> Result<> {
    Type& type = structs.types_[std::move(name)];
    type.superclass = TRY(types.text(entry + superclass));
    type.size = TRY(memory.read<uint32_t>(entry + size));
    return {};
  }));

  TRY(read_constants<int32_t>({memory, libjvm, "IntConstant"}, structs.constants_));
  TRY(read_constants<int64_t>({memory, libjvm, "LongConstant"}, structs.constants_));
  return structs;
}

const VmStructs::Field* VmStructs::find(std::string_view name) const {
  std::string_view type = name.substr(0, name.find("::"));
  const std::string_view member = name.substr(type.size());
  for (int i = 0; i < max_ancestors; ++i) {
    if (const auto found = fields_.find(std::string(type).append(member)); found != fields_.end()) {
      return &found->second;
    }
    const auto known = types_.find(type);
    if (known == types_.end()) break;
    type = known->second.superclass;
  }
  return nullptr;
}

Result<const VmStructs::Field*> VmStructs::field(Aliases names) const {
  for (const std::string_view name : names) {
    if (const Field* found = find(name)) return found;
  }
  return missing(names);
}

Result<uint32_t> VmStructs::offset(Aliases names) const {
  return TRY(field(names))->offset;
}

Result<Address> VmStructs::address(Aliases names) const {
  return TRY(field(names))->address;
}

Result<uint32_t> VmStructs::size_of(Aliases types) const {
  for (const std::string_view name : types) {
    if (const auto found = types_.find(name); found != types_.end()) return found->second.size;
  }
  return missing(types);
}

Result<int64_t> VmStructs::constant(Aliases names) const {
  for (const std::string_view name : names) {
    if (const auto found = constants_.find(name); found != constants_.end()) return found->second;
  }
  return missing(names);
}

}  // namespace jvmscope::symbolizer
