// What a capture is asked for.
#pragma once

#include <optional>
#include <vector>

#include "userspace/base/ids.hpp"
#include "userspace/capture/sampling/options.hpp"

namespace jvmscope::capture {

struct Options {
  Duration interval = std::chrono::seconds(1);
  std::optional<Duration> duration;  // Counted from the first read.

  /// An idle thread can be renamed by another, which only reading its name again reveals. This many of each process
  /// take turns at each sample, and all are read once a minute.
  size_t revisits_per_sample = 64;

  /// Without probes a JVM's code is left alone, and there are no pauses.
  bool probes = true;

  /// This slows every system call of the host by about 0.15 µs.
  bool count_system_calls = false;
  bool count_signals = false;

  /// The items of --counters.
  std::vector<std::string> counters;

  bool cards = false;
  bool placement = false;

  SamplingOptions sampling;

  /// Makes the straggler of each pause come with its stack, at 6 µs a sample on every CPU.
  void sample_stragglers() { sampling.reach_interval = std::chrono::milliseconds(10); }

  /// Stragglers, CPU time and allocation, at rates that can be left on.
  void sample_lightly() {
    sample_stragglers();
    // Off the beat of whatever the application does every 10 ms or every second.
    sampling.cpu_interval = Duration(std::chrono::seconds(1)) / 51;
    sampling.allocation_stride = SamplingOptions::usual_allocation_stride;
    // A census completes its counts from the samples, and needs them all.
    if (!sampling.census) sampling.allocation_budget = 50;
  }

  /// A read returns early when this descriptor has input.
  int wake_fd = -1;
};

}  // namespace jvmscope::capture
