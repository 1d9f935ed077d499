// The benchmarks' harness. Machines are noisy, so each figure is set beside a peer's from the same interleaved run.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/child.hpp"

namespace jvmscope::bench {

/// Takes one measurement.
using Trial = std::function<double()>;
using Figures = std::vector<double>;

/// Runs the trials in turn, `rounds` times over, and returns the figures of each.
std::vector<Figures> interleave(int rounds, const std::vector<Trial>& trials);

double median(Figures figures);

/// Prints the median and the range, and whether it is at most `target`.
void report(std::string_view work, const Figures& ours, std::string_view unit, std::optional<double> target = {});

/// Prints the mean and its standard error, for figures whose noise is larger than they are.
void report_mean(std::string_view work, const Figures& ours, std::string_view unit, std::optional<double> target = {});

/// Prints the ratio round by round likewise.
void report_against(std::string_view work, const Figures& ours, std::string_view peer, const Figures& theirs,
                    std::string_view unit, std::optional<double> target_ratio = {});

tests::Arguments discarding_output(const tests::Arguments& command);

/// Throws unless its status is 0.
tests::Outcome succeeded(tests::Outcome outcome);

double seconds_taken(const std::function<void()>& work);

/// Times a command, whose output is discarded.
Trial seconds_of(const tests::Arguments& command);

struct Usage {
  double seconds;
  double cpu_seconds;
  double resident_megabytes;
};

/// Runs a command likewise.
Usage usage_of(const tests::Arguments& command);

/// The CPU time of all the threads of a process so far.
double cpu_seconds(Pid pid);

/// The time that the kernel has spent in the BPF programs of a process, while statistics were on.
double bpf_seconds(Pid pid);

double peak_resident_megabytes(Pid pid);

/// Defining one at namespace scope adds it to `scripts/bench`.
struct Benchmark {
  Benchmark(std::string name, std::function<void()> run);
};

}  // namespace jvmscope::bench
