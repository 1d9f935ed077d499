// Reads Java objects. A collector may be moving them, so what is read is checked against the class that it should have.
#pragma once

#include "symbolizer/classes.hpp"
#include "symbolizer/flags.hpp"

namespace jvmscope::symbolizer {

struct ObjectLayout {
  bool narrow_references;
  Address reference_base;
  uint32_t reference_shift;
  bool coloured_references;  // Generational ZGC keeps its colours in the low bits, which must be shifted out.
  bool forwarding_headers;   // Shenandoah: the header of an old copy points to the new one.
  bool moves_concurrently;   // Otherwise objects move only at safepoints.

  // The class is (word at klass_offset >> klass_position & klass_mask) << klass_shift, plus klass_base.
  uint32_t klass_offset;
  uint32_t klass_position;
  uint64_t klass_mask;
  uint32_t klass_shift;
  Address klass_base;

  uint32_t array_length;
  uint32_t byte_array_data;

  Address string_klass;
  uint32_t string_value;
  uint32_t string_coder;  // 0 in JDK 8, whose strings are all UTF-16.
};

/// The text of a String, from the bytes of its array.
std::string decode_string(std::string_view bytes, bool utf16);

class Objects {
 public:
  /// A longer string is cut.
  static constexpr uint32_t max_string_bytes = 2048;

  /// `memory` must outlive the result.
  static Result<Objects> create(const Memory& memory, const VmStructs& structs, const Flags& flags,
                                const Classes& classes);

  const ObjectLayout& layout() const { return layout_; }

  /// The object that a slot outside the heap refers to, such as a handle. These are never compressed.
  Result<Address> root(Address slot) const;

  /// The object that a field refers to, which may be null.
  Result<Address> reference(Address field) const;

  /// ZGC moves an object long before it mends the references to it, and reuses its place meanwhile. False if the
  /// colour of this one says that it has not been looked at since.
  bool is_current(Address field) const;

  Result<Address> klass_of(Address object) const;

  /// Reads a java.lang.String as UTF-8.
  Result<std::string> string(Address object) const;

 private:
  explicit Objects(const Memory& memory) : memory_(&memory) {}

  Result<> find_reference_encoding(const VmStructs& structs, const Flags& flags);
  Result<> find_header_encoding(const VmStructs& structs, const Flags& flags);
  Result<Address> current_copy(Address object) const;

  const Memory* memory_;
  ObjectLayout layout_{};
  Address bad_colours_;  // Where ZGC keeps that mask.
};

}  // namespace jvmscope::symbolizer
