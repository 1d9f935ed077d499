#include "userspace/import/hprof/object_sizes.hpp"

namespace jvmscope::import::hprof {
namespace {

constexpr uint32_t max_alignment = 256;

// The more usual comes first, and wins a tie. Since JDK 23 small elements follow the length without padding.
constexpr std::array layouts{
    ObjectSizes{12, 4, 16}, ObjectSizes{12, 8, 16}, ObjectSizes{16, 8, 24}, ObjectSizes{16, 8, 20},
    ObjectSizes{16, 4, 24}, ObjectSizes{16, 4, 20}, ObjectSizes{8, 4, 12},  ObjectSizes{8, 8, 12},
};

// Room can be left between objects, so a size that is too small proves little. One that is too large cannot be right.
int64_t score(const ObjectSizes& sizes, const Distances& distances) {
  const auto judge = [](uint64_t size, uint64_t distance) { return size == distance ? 1 : size > distance ? -4 : 0; };
  int64_t total = 0;
  for (const auto& [fields, distance] : distances.instances) total += judge(sizes.instance(fields), distance);
  for (const auto& [type, length, distance] : distances.arrays) total += judge(sizes.array(type, length), distance);
  return total;
}

}  // namespace

std::string ObjectSizes::describe() const {
  return fmt::format("{}-byte headers, {}-byte references, aligned to {}", header, reference, alignment);
}

ObjectSizes usual_sizes(size_t id_size) {
  return id_size == 4 ? ObjectSizes{8, 4, 12} : layouts.front();
}

std::optional<ObjectSizes> infer_sizes(const Distances& distances, size_t id_size) {
  const std::array narrow{usual_sizes(4)};
  std::optional<ObjectSizes> best;
  int64_t best_score = 0;
  for (uint32_t alignment = 8; alignment <= max_alignment && distances.address_bits % alignment == 0; alignment *= 2) {
    for (ObjectSizes sizes : id_size == 4 ? std::span<const ObjectSizes>(narrow) : layouts) {
      sizes.alignment = alignment;
      const int64_t points = score(sizes, distances);
      if (points <= best_score) continue;
      best = sizes;
      best_score = points;
    }
  }
  return best;
}

}  // namespace jvmscope::import::hprof
