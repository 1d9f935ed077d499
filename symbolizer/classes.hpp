// Reads the JVM's class metadata: names, and where the fields of a Java class lie.
#pragma once

#include <string>
#include <vector>

#include "symbolizer/vm_structs.hpp"

namespace jvmscope::symbolizer {

struct ClassLayout {
  uint32_t name;           // Klass
  uint32_t symbol_length;  // Symbol
  uint32_t symbol_body;
};

struct JavaField {
  std::string name;
  std::string signature;
  uint32_t offset;
};

/// The fields that one class declares.
class JavaFields {
 public:
  explicit JavaFields(std::vector<JavaField> fields) : fields_(std::move(fields)) {}

  Result<JavaField> find(std::string_view name) const;
  Result<uint32_t> offset(std::string_view name) const { return TRY(find(name)).offset; }

 private:
  std::vector<JavaField> fields_;
};

class Classes {
 public:
  /// `memory` and `structs` must outlive the result.
  static Result<Classes> create(const Memory& memory, const VmStructs& structs);

  const ClassLayout& layout() const { return layout_; }

  /// One of the classes that the JVM itself relies on, by its name there: "Thread", "String".
  Result<Address> well_known(std::string_view name) const;

  /// Any class that the JVM loads for itself as it starts, by its name in the JVM's spelling.
  Result<Address> preloaded(std::string_view class_name) const;

  /// The bytes of a Symbol, which are modified UTF-8.
  Result<std::string> symbol(Address symbol) const;

  /// In the JVM's spelling: "java/lang/String", "[I".
  Result<std::string> name(Address klass) const;

  Result<JavaFields> fields(Address klass) const;

 private:
  /// A field with its name and signature still as indices into the constant pool.
  struct PackedField {
    uint32_t name;
    uint32_t signature;
    uint32_t offset;
  };

  Classes(const Memory& memory, const VmStructs& structs, ClassLayout layout)
      : memory_(&memory), structs_(&structs), layout_(layout) {}

  Result<Address> well_known_slot(std::string_view name) const;
  template <class Element>
  Result<std::vector<Element>> metadata_array(Address klass, std::string_view member) const;
  Result<std::vector<PackedField>> read_field_table(Address klass) const;
  Result<std::vector<PackedField>> read_field_stream(Address klass) const;

  const Memory* memory_;
  const VmStructs* structs_;
  ClassLayout layout_;
};

}  // namespace jvmscope::symbolizer
