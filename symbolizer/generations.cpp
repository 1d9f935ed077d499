#include "symbolizer/generations.hpp"

namespace jvmscope::symbolizer {
namespace {

Generations spaces_of(const Node& young, std::string_view young_type, const Node& old, std::string_view space_type) {
  const auto bounds = [&](const Node& space) {
    const auto bound = [&](std::string_view name) { return space.gauge({fmt::format("{}::{}", space_type, name)}); };
    return Generations::Space{bound("_bottom"), bound("_top"), bound("_end")};
  };
  const auto young_space = [&](std::string_view name) {
    return bounds(young.follow({fmt::format("{}::_{}_space", young_type, name)}));
  };
  return {young_space("eden"), young_space("from"), young_space("to"), bounds(old)};
}

}  // namespace

std::optional<Generations> find_generations(const Node& heap, Collector collector) {
  if (collector == Collector::parallel) {
    const Node old = heap.follow({"ParallelScavengeHeap::_old_gen"}).follow({"PSOldGen::_object_space"});
    return spaces_of(heap.follow({"ParallelScavengeHeap::_young_gen"}), "PSYoungGen", old, "MutableSpace");
  }
  if (collector != Collector::serial && collector != Collector::cms) return std::nullopt;

  const Node array = heap.member({"GenCollectedHeap::_gens"});  // JDK 8
  const auto generation = [&](uint64_t index, Node::Aliases names) {
    return array.address() ? array.plus(index * word_size).pointee() : heap.follow(names);
  };
  const Node young = generation(0, {"GenCollectedHeap::_young_gen", "SerialHeap::_young_gen"});
  const Node old = generation(1, {"GenCollectedHeap::_old_gen", "SerialHeap::_old_gen"});
  const Node old_space =
      collector == Collector::cms
          ? old.follow({"ConcurrentMarkSweepGeneration::_cmsSpace"})
          : old.follow({"TenuredGeneration::_the_space", "OneContigSpaceCardGeneration::_the_space"});
  Generations generations = spaces_of(young, "DefNewGeneration", old_space, "ContiguousSpace");
  if (collector == Collector::cms) generations.old.top = {};
  return generations;
}

}  // namespace jvmscope::symbolizer
