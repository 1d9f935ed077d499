// Puts the tallies of classes into a record.
#pragma once

#include "userspace/base/object_tally.hpp"
#include "userspace/records/census.pb.h"

namespace jvmscope::records {

inline Census::Class& add_class(Census& census, const std::string& name, const ObjectTally& tally) {
  constexpr size_t max_lengths = 512;
  Census::Class& added = *census.add_classes();
  added.set_name(name);
  added.set_count(tally.count);
  added.set_bytes(tally.bytes);
  added.set_doubtful_bytes(tally.doubtful_bytes);
  for (const auto& [length, count] : tally.lengths.commonest(max_lengths)) {
    added.add_lengths(length);
    added.add_length_counts(count);
  }
  return added;
}

}  // namespace jvmscope::records
