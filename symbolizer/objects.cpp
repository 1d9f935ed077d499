#include "symbolizer/objects.hpp"

#include <algorithm>
#include <bit>

#include "symbolizer/node.hpp"
#include "userspace/base/text.hpp"

namespace jvmscope::symbolizer {
namespace {

Result<uint32_t> read_shift(const Memory& memory, Address address) {
  const uint32_t shift = TRY(memory.read<uint32_t>(address));
  if (shift >= 32) return fail("the JVM claims to shift compressed pointers by {} bits", shift);
  return shift;
}

}  // namespace

std::string decode_string(std::string_view bytes, bool utf16) {
  std::u16string units(utf16 ? bytes.size() / 2 : bytes.size(), u'\0');
  if (utf16) {
    std::memcpy(units.data(), bytes.data(), units.size() * 2);
  } else {
    std::ranges::transform(bytes, units.begin(), [](unsigned char latin1) { return latin1; });
  }
  return from_utf16(units);
}

Result<Objects> Objects::create(const Memory& memory, const VmStructs& structs, const Flags& flags,
                                const Classes& classes) {
  Objects objects(memory);
  TRY(objects.find_reference_encoding(structs, flags));
  TRY(objects.find_header_encoding(structs, flags));

  ObjectLayout& layout = objects.layout_;
  layout.string_klass = TRY(classes.well_known("String"));
  const JavaFields fields = TRY(classes.fields(layout.string_klass));
  layout.string_value = TRY(fields.offset("value"));
  layout.string_coder = fields.offset("coder").value_or(0);
  return objects;
}

Result<> Objects::find_reference_encoding(const VmStructs& structs, const Flags& flags) {
  layout_.coloured_references =
      flags.is_on("UseZGC") && structs.has("ZGlobalsForVMStructs::_ZPointerLoadShift") &&
      flags.integer("ZGenerational").value_or(1) != 0;  // The flag existed while there were both kinds.
  if (flags.is_on("UseZGC")) {
    // JDK 21 has both kinds, and calls the older one X.
    const bool older = !layout_.coloured_references && structs.has("XGlobalsForVMStructs::_instance_p");
    const Node globals =
        Node(*memory_, structs)
            .follow({older ? "XGlobalsForVMStructs::_instance_p" : "ZGlobalsForVMStructs::_instance_p"});
    bad_colours_ =
        older ? globals.follow({"XGlobalsForVMStructs::_XAddressBadMask"}).address()
              : globals.follow({"ZGlobalsForVMStructs::_ZPointerLoadBadMask", "ZGlobalsForVMStructs::_ZAddressBadMask"})
                    .address();
  }
  layout_.forwarding_headers = flags.is_on("UseShenandoahGC");
  layout_.moves_concurrently = flags.is_on("UseZGC") || flags.is_on("UseShenandoahGC");
  layout_.narrow_references = flags.is_on("UseCompressedOops");
  layout_.reference_base = TRY(memory_->read<Address>(TRY(
      structs.address({"CompressedOops::_base", "CompressedOops::_narrow_oop._base", "Universe::_narrow_oop._base"}))));
  layout_.reference_shift =
      TRY(read_shift(*memory_, TRY(structs.address({"CompressedOops::_shift", "CompressedOops::_narrow_oop._shift",
                                                    "Universe::_narrow_oop._shift"}))));
  return {};
}

Result<> Objects::find_header_encoding(const VmStructs& structs, const Flags& flags) {
  const bool compact = flags.is_on("UseCompactObjectHeaders");
  const bool narrow = flags.integer("UseCompressedClassPointers").value_or(1) != 0;
  layout_.klass_offset = compact ? 0 : word_size;
  layout_.klass_position = compact ? TRY(structs.constant({"markWord::klass_shift"})) % 64 : 0;
  layout_.klass_mask = narrow ? UINT32_MAX : UINT64_MAX;
  if (narrow) {
    layout_.klass_base = TRY(memory_->read<Address>(
        TRY(structs.address({"CompressedKlassPointers::_base", "CompressedKlassPointers::_narrow_klass._base",
                             "Universe::_narrow_klass._base"}))));
    layout_.klass_shift = TRY(read_shift(*memory_, TRY(structs.address({"CompressedKlassPointers::_shift",
                                                                        "CompressedKlassPointers::_narrow_klass._shift",
                                                                        "Universe::_narrow_klass._shift"}))));
  }

  layout_.array_length = compact ? 8 : narrow ? 12 : 16;
  // Until JDK 23, which also moved the heap base out of `_narrow_oop`, elements start on a word.
  const bool packs_elements = structs.has("CompressedOops::_base");
  const uint32_t header_size = layout_.array_length + sizeof(int32_t);
  layout_.byte_array_data = packs_elements ? header_size : (header_size + word_size - 1) / word_size * word_size;
  return {};
}

Result<Address> Objects::root(Address slot) const {
  uint64_t word = TRY(memory_->read<uint64_t>(slot));
  if (layout_.coloured_references && word != 0) {
    // One of bits 12 to 15 is set, and the address starts just above it.
    word >>= std::countr_zero((word & 0xF000) | 0x10000) + 1;
  }
  return current_copy({word});
}

Result<Address> Objects::reference(Address field) const {
  if (!layout_.narrow_references) return root(field);
  const uint64_t narrow = TRY(memory_->read<uint32_t>(field));
  return narrow == 0 ? Address() : current_copy(layout_.reference_base + (narrow << layout_.reference_shift));
}

bool Objects::is_current(Address field) const {
  if (!bad_colours_) return true;
  const uint64_t word = memory_->read<uint64_t>(field).value_or(UINT64_MAX);
  return (word & memory_->read<uint64_t>(bad_colours_).value_or(UINT64_MAX)) == 0;
}

Result<Address> Objects::current_copy(Address object) const {
  constexpr uint64_t forwarded = 0b11;
  if (!layout_.forwarding_headers || !object) return object;
  const uint64_t header = TRY(memory_->read<uint64_t>(object));
  return (header & forwarded) == forwarded && header != forwarded ? Address{header & ~forwarded} : object;
}

Result<Address> Objects::klass_of(Address object) const {
  const uint64_t word = TRY(memory_->read<uint64_t>(object + layout_.klass_offset));
  return layout_.klass_base + ((word >> layout_.klass_position & layout_.klass_mask) << layout_.klass_shift);
}

Result<std::string> Objects::string(Address object) const {
  if (TRY(klass_of(object)) != layout_.string_klass) return fail("there is no String at {:#x}", object.value);
  const Address array = TRY(reference(object + layout_.string_value));
  const bool holds_chars = layout_.string_coder == 0;
  const bool utf16 = holds_chars || TRY(memory_->read<uint8_t>(object + layout_.string_coder)) != 0;
  const uint64_t length = TRY(memory_->read<uint32_t>(array + layout_.array_length));

  std::string bytes(std::min<uint64_t>(holds_chars ? length * 2 : length, max_string_bytes), '\0');
  TRY(memory_->read_bytes(array + layout_.byte_array_data, std::as_writable_bytes(std::span(bytes))));
  return decode_string(bytes, utf16);
}

}  // namespace jvmscope::symbolizer
