#include "userspace/capture/census/tallies.hpp"

#include "userspace/records/census.hpp"

namespace jvmscope::capture {

void Tallies::add(ClassId id, const ObjectTally& tally, uint64_t serial) {
  classes_[id].merge(tally);
  counted_bytes_ += tally.bytes;
  if (serial == nobody) return;
  auto& [count, bytes] = threads_[serial].classes[id];
  count += tally.count;
  bytes += tally.bytes;
}

void Tallies::add_walk(const symbolizer::ObjectWalker& walker, uint64_t serial) {
  walker.for_each_class([&](ClassId id, const ObjectTally& tally) { add(id, tally, serial); });
}

void Tallies::move_into(records::Census& census, const symbolizer::ObjectWalker& walker) {
  std::map<ClassId, uint32_t> indexes;
  for (const auto& [id, tally] : std::exchange(classes_, {})) {
    indexes[id] = census.classes_size();
    records::add_class(census, walker.name(id), tally);
  }
  int64_t expected = 0;
  for (const auto& [serial, thread] : std::exchange(threads_, {})) {
    records::Census::Thread& entry = *census.add_threads();
    entry.set_serial(static_cast<int64_t>(serial));
    entry.set_allocated_bytes(thread.allocated_bytes);
    expected += thread.allocated_bytes;
    for (const auto& [id, figures] : thread.classes) {
      entry.add_classes(indexes[id]);
      entry.add_counts(figures.first);
      entry.add_bytes(figures.second);
    }
  }
  census.set_expected_bytes(expected);
}

}  // namespace jvmscope::capture
