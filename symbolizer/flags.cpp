#include "symbolizer/flags.hpp"

#include <algorithm>
#include <array>

namespace jvmscope::symbolizer {
namespace {

constexpr uint64_t max_flags = 10'000;  // There are about 1,300.

template <class Stored, class Widened>
Result<Flags::Value> read_as(const Memory& memory, Address address) {
  return Flags::Value(static_cast<Widened>(TRY(memory.read<Stored>(address))));
}

struct FlagType {
  std::string_view name;
  Result<Flags::Value> (*read)(const Memory&, Address);
};

// In the order of JVMFlag::FlagType, which numbers them since JDK 16. Before that, a flag names its type.
constexpr std::array flag_types{
    FlagType{"bool", read_as<uint8_t, bool>},        FlagType{"int", read_as<int32_t, int64_t>},
    FlagType{"uint", read_as<uint32_t, uint64_t>},   FlagType{"intx", read_as<int64_t, int64_t>},
    FlagType{"uintx", read_as<uint64_t, uint64_t>},  FlagType{"uint64_t", read_as<uint64_t, uint64_t>},
    FlagType{"size_t", read_as<uint64_t, uint64_t>}, FlagType{"double", read_as<double, double>},
};

Result<size_t> read_type_index(const Memory& memory, const VmStructs::Field& type, Address flag) {
  if (type.type == "int") return memory.read<uint32_t>(flag + type.offset);
  const std::string name = TRY(memory.read_string(TRY(memory.follow(flag + type.offset))));
  return std::ranges::find(flag_types, name, &FlagType::name) - flag_types.begin();
}

}  // namespace

Result<Flags> Flags::read(const Memory& memory, const VmStructs& structs) {
  const Address table = TRY(memory.follow(TRY(structs.address({"JVMFlag::flags", "Flag::flags"}))));
  const uint64_t count = TRY(memory.read<uint64_t>(TRY(structs.address({"JVMFlag::numFlags", "Flag::numFlags"}))));
  const uint32_t stride = TRY(structs.size_of({"JVMFlag", "Flag"}));
  const uint32_t name_offset = TRY(structs.offset({"JVMFlag::_name", "Flag::_name"}));
  const uint32_t value_offset = TRY(structs.offset({"JVMFlag::_addr", "Flag::_addr"}));
  const VmStructs::Field* type = TRY(structs.field({"JVMFlag::_type", "Flag::_type"}));
  if (count > max_flags) return fail("the JVM claims to have {} flags", count);

  Flags flags;
  for (uint64_t i = 0; i + 1 < count; ++i) {  // The last entry is empty.
    const Address flag = table + i * stride;
    const size_t type_index = TRY(read_type_index(memory, *type, flag));
    const Address value = TRY(memory.read<Address>(flag + value_offset));
    if (type_index >= flag_types.size() || !value) continue;
    std::string name = TRY(memory.read_string(TRY(memory.follow(flag + name_offset))));
    flags.values_.emplace(std::move(name), TRY(flag_types[type_index].read(memory, value)));
  }
  return flags;
}

bool Flags::is_on(std::string_view name) const {
  return integer(name).value_or(0) != 0;
}

std::optional<int64_t> Flags::integer(std::string_view name) const {
  const auto found = values_.find(name);
  if (found == values_.end() || std::holds_alternative<double>(found->second)) return std::nullopt;
  return std::visit([](auto value) { return static_cast<int64_t>(value); }, found->second);
}

}  // namespace jvmscope::symbolizer
