// Which samples of stacks a capture takes.
#pragma once

#include <optional>
#include <string>

#include "userspace/base/ids.hpp"

namespace jvmscope::capture {

struct SamplingOptions {
  enum class Blocks {
    none,
    all,
    all_with_kernel_frames,
    locks,
  };

  struct Counter {
    std::string name;  // "faults", or any event that libpfm4 knows.
    uint64_t period;
  };

  static constexpr uint64_t usual_allocation_stride = 512 << 10;

  std::optional<Duration> cpu_interval;

  /// These samples are taken only while a safepoint is being reached, and go to its pause and not into records.
  std::optional<Duration> reach_interval;

  std::optional<Counter> counter;

  /// The fewest bytes between two samples of a thread.
  std::optional<uint64_t> allocation_stride;

  /// It grows for a thread that allocates so fast that its samples would slow it down.
  bool stride_grows = true;

  /// It also grows to keep the samples of all a JVM's threads near this many a second.
  std::optional<uint64_t> allocation_budget;

  /// Take every object, from a JVM that already reports each one.
  bool count_objects = false;

  /// Count every object too, by walking eden.
  bool census = false;

  Blocks blocks = Blocks::none;

  bool recorded() const { return cpu_interval || counter || allocation_stride || blocks != Blocks::none; }
  bool is_light() const { return allocation_budget && !counter && blocks == Blocks::none; }
  bool any() const { return recorded() || reach_interval; }
};

}  // namespace jvmscope::capture
