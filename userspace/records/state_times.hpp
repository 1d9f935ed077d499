// A thread's time in each microstate, and the arithmetic on it.
#pragma once

#include <array>

#include "userspace/records/threads.pb.h"

namespace jvmscope::records {

/// Nanoseconds, indexed by Microstate.
struct StateTimes : std::array<int64_t, Microstate_ARRAYSIZE> {
  /// From a record's `states_ns`, whatever its length.
  static StateTimes from(const google::protobuf::RepeatedField<int64_t>& field);

  int64_t total() const;
  int64_t cpu() const { return (*this)[USER] + (*this)[SYSTEM]; }

  StateTimes& operator+=(const StateTimes& other);

  /// What was added since `earlier`. A state that fell, because a stretch was attributed anew, counts as 0, and as much
  /// is taken from the largest others, CPU time last. So the result still adds up to the time that passed.
  StateTimes since(const StateTimes& earlier) const;
};

}  // namespace jvmscope::records
