#include "symbolizer/classes.hpp"

#include <algorithm>
#include <array>

#include "symbolizer/unsigned5.hpp"

namespace jvmscope::symbolizer {
namespace {

// Fields are read only of the JDK's own classes, which have a few dozen.
constexpr uint64_t max_field_table_length = 1 << 13;
constexpr uint16_t max_symbol_length = 2048;

}  // namespace

Result<JavaField> JavaFields::find(std::string_view name) const {
  const auto found = std::ranges::find(fields_, name, &JavaField::name);
  if (found == fields_.end()) return fail("a class of this JDK has no field \"{}\"", name);
  return *found;
}

Result<Classes> Classes::create(const Memory& memory, const VmStructs& structs) {
  ClassLayout layout{};
  layout.name = TRY(structs.offset({"Klass::_name"}));
  layout.symbol_length = TRY(structs.offset({"Symbol::_length"}));
  layout.symbol_body = TRY(structs.offset({"Symbol::_body"}));
  return Classes(memory, structs, layout);
}

Result<Address> Classes::well_known_slot(std::string_view name) const {
  const auto since_17 = fmt::format("vmClasses::_klasses[static_cast<int>(vmClassID::{}_klass_knum)]", name);
  const auto until_16 = fmt::format("SystemDictionary::_well_known_klasses[SystemDictionary::{}_klass_knum]", name);
  return structs_->address({since_17, until_16});
}

Result<Address> Classes::well_known(std::string_view name) const {
  return memory_->follow(TRY(well_known_slot(name)));
}

// They are all in one array, which starts with Object, though only a few of its slots are exported.
Result<Address> Classes::preloaded(std::string_view class_name) const {
  for (const Address klass : TRY(memory_->read<std::array<Address, 256>>(TRY(well_known_slot("Object"))))) {
    if (klass && name(klass) == class_name) return klass;
  }
  return fail("this JVM has not loaded {}", class_name);
}

Result<std::string> Classes::symbol(Address symbol) const {
  std::string bytes(std::min(TRY(memory_->read<uint16_t>(symbol + layout_.symbol_length)), max_symbol_length), '\0');
  TRY(memory_->read_bytes(symbol + layout_.symbol_body, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

Result<std::string> Classes::name(Address klass) const {
  return symbol(TRY(memory_->follow(klass + layout_.name)));
}

Result<JavaFields> Classes::fields(Address klass) const {
  const auto packed =
      TRY(structs_->has("InstanceKlass::_fieldinfo_stream") ? read_field_stream(klass) : read_field_table(klass));
  const Address pool = TRY(memory_->follow(klass + TRY(structs_->offset({"InstanceKlass::_constants"}))));
  const Address entries = pool + TRY(structs_->size_of({"ConstantPool"}));

  std::vector<JavaField> fields;
  for (const PackedField& packed_field : packed) {
    JavaField& field = fields.emplace_back();
    field.name = TRY(symbol(TRY(memory_->follow(entries + packed_field.name * word_size))));
    field.signature = TRY(symbol(TRY(memory_->follow(entries + packed_field.signature * word_size))));
    field.offset = packed_field.offset;
  }
  return JavaFields(std::move(fields));
}

template <class Element>
Result<std::vector<Element>> Classes::metadata_array(Address klass, std::string_view member) const {
  const Address array = TRY(memory_->follow(klass + TRY(structs_->offset({member}))));
  const uint32_t length = TRY(memory_->read<uint32_t>(array + TRY(structs_->offset({"Array<int>::_length"}))));
  return memory_->read_array<Element>(array + TRY(structs_->offset({"Array<u1>::_data"})), length,
                                      max_field_table_length);
}

// Up to JDK 20: six 16-bit slots a field. The last two hold the offset, above a two-bit tag.
Result<std::vector<Classes::PackedField>> Classes::read_field_table(Address klass) const {
  constexpr size_t slots_per_field = 6;
  const auto slots = TRY(metadata_array<uint16_t>(klass, "InstanceKlass::_fields"));
  const size_t count =
      TRY(memory_->read<uint16_t>(klass + TRY(structs_->offset({"InstanceKlass::_java_fields_count"}))));
  if (count * slots_per_field > slots.size()) return fail("the field table of a class is too short");

  std::vector<PackedField> fields;
  for (size_t i = 0; i < count; ++i) {
    const auto field = std::span(slots).subspan(i * slots_per_field);
    fields.push_back({field[1], field[2], (uint32_t{field[5]} << 16 | field[4]) >> 2});
  }
  return fields;
}

// Since JDK 21: two counts, then five numbers a field, and one more for each of three flags that is set.
Result<std::vector<Classes::PackedField>> Classes::read_field_stream(Address klass) const {
  constexpr unsigned initialized = 1 << 0;
  constexpr unsigned generic = 1 << 2;
  constexpr unsigned contended = 1 << 4;
  const auto bytes = TRY(metadata_array<uint8_t>(klass, "InstanceKlass::_fieldinfo_stream"));
  Unsigned5Reader stream(bytes, true);
  const uint32_t count = TRY(stream.next());
  TRY(stream.next());  // The fields that the JVM injects, which come last.

  std::vector<PackedField> fields;
  for (uint32_t i = 0; i < count; ++i) {
    PackedField& field = fields.emplace_back();
    field.name = TRY(stream.next());
    field.signature = TRY(stream.next());
    field.offset = TRY(stream.next());
    TRY(stream.next());  // Access flags.
    const uint32_t flags = TRY(stream.next());
    for (const unsigned flag : {initialized, generic, contended}) {
      if ((flags & flag) != 0) TRY(stream.next());
    }
  }
  return fields;
}

}  // namespace jvmscope::symbolizer
