// A place in the JVM's C++ objects, for following a path of fields to a gauge. A step that fails gives null, and null
// goes on to give an unknown gauge, so a path needs no checks along the way.
#pragma once

#include "symbolizer/gauge.hpp"
#include "symbolizer/vm_structs.hpp"

namespace jvmscope::symbolizer {

class Node {
 public:
  using Aliases = VmStructs::Aliases;

  Node(const Memory& memory, const VmStructs& structs, Address address = {})
      : memory_(memory), structs_(structs), address_(address) {}

  Address address() const { return address_; }

  /// A member of this object, or a static field.
  Node member(Aliases names) const {
    const auto field = structs_.field(names);
    if (!field) return at({});
    return (*field)->address ? at((*field)->address) : plus((*field)->offset);
  }

  Node plus(uint64_t offset) const { return at(address_ ? address_ + offset : Address()); }
  Node pointee() const { return at(memory_.read<Address>(address_).value_or(Address())); }
  Node follow(Aliases names) const { return member(names).pointee(); }
  Gauge gauge(Aliases names) const { return Gauge::word(member(names).address()); }

 private:
  Node at(Address address) const { return {memory_, structs_, address}; }

  const Memory& memory_;
  const VmStructs& structs_;
  Address address_;
};

}  // namespace jvmscope::symbolizer
