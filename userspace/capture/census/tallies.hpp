// What has been counted since the last record, by class and by thread.
#pragma once

#include <map>

#include "symbolizer/census/object_walker.hpp"
#include "userspace/records/census.pb.h"

namespace jvmscope::capture {

class Tallies {
 public:
  using ClassId = symbolizer::ObjectWalker::ClassId;

  /// The serial of a thread that is not known.
  static constexpr uint64_t nobody = 0;

  void add(ClassId id, const ObjectTally& tally, uint64_t serial = nobody);

  /// Takes the walker's last walk.
  void add_walk(const symbolizer::ObjectWalker& walker, uint64_t serial = nobody);

  /// A thread's own counter has moved.
  void expect(uint64_t serial, int64_t bytes) { threads_[serial].allocated_bytes += bytes; }

  std::map<ClassId, ObjectTally>& classes() { return classes_; }

  /// Over all records so far.
  int64_t counted_bytes() const { return counted_bytes_; }

  /// Starts afresh.
  void move_into(records::Census& census, const symbolizer::ObjectWalker& walker);

 private:
  struct Thread {
    int64_t allocated_bytes = 0;
    std::map<ClassId, std::pair<int64_t, int64_t>> classes;  // Counts and bytes.
  };

  std::map<ClassId, ObjectTally> classes_;
  std::map<uint64_t, Thread> threads_;
  int64_t counted_bytes_ = 0;
};

}  // namespace jvmscope::capture
