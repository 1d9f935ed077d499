// HPROF does not say how large an object was. Its identifier is its address, though, so the distance to the next object
// is at least its size, and most often just that.
#pragma once

#include <optional>
#include <string>

#include "userspace/base/object_tally.hpp"
#include "userspace/import/hprof/parser.hpp"

namespace jvmscope::import::hprof {

struct ObjectSizes {
  uint32_t header;
  uint32_t reference;
  uint32_t array_header;  // Elements of eight bytes start at the next multiple of that.
  uint32_t alignment = 8;

  uint64_t element(uint8_t type) const { return type == reference_type ? reference : primitive_sizes.at(type); }
  uint64_t fields(const FieldSpace& space) const { return space.references * reference + space.primitive_bytes; }

  /// The least that it can take. The JVM may add fields of its own, and padding.
  uint64_t instance(const FieldSpace& space) const { return align_up(header + fields(space), alignment); }

  uint64_t array(uint8_t type, uint64_t length) const {
    return align_up(align_up(array_header, element(type)) + length * element(type), alignment);
  }

  /// "12-byte headers, 4-byte references, aligned to 8"
  std::string describe() const;
};

/// What a dump shows of the distances between objects.
struct Distances {
  struct Instance {
    FieldSpace fields;
    uint64_t distance;
  };
  struct Array {
    uint8_t type;
    uint32_t length;
    uint64_t distance;
  };

  std::vector<Instance> instances;  // The least distance of each class.
  std::vector<Array> arrays;
  uint64_t address_bits = 0;  // Every bit that is set in any address.
};

/// Of the layouts that HotSpot has, the one that explains the distances best. Nothing if none does.
std::optional<ObjectSizes> infer_sizes(const Distances& distances, size_t id_size);

/// The layout of a JVM with default flags.
ObjectSizes usual_sizes(size_t id_size);

}  // namespace jvmscope::import::hprof
