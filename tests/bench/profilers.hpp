// jvmscope and its peers, each watching a JVM while something is measured.
#pragma once

#include <functional>
#include <optional>

#include "tests/support/child.hpp"

namespace jvmscope::bench {

/// Runs `measure` while a JVM is being profiled, and gives it the profiler's process. Peers have none, as they run
/// inside the JVM.
using Profiler = std::function<void(const std::function<void(std::optional<Pid>)>& measure)>;

/// `words` are the command and its options.
Profiler ours(const tests::Child& jvm, const tests::Arguments& words);

/// Nothing unless ASPROF names async-profiler's `asprof`.
std::optional<Profiler> async_profiler(const tests::Child& jvm, const tests::Arguments& options);

Profiler flight_recorder(const tests::Child& jvm, const std::string& settings);

/// The CPU time that a profiler takes during some work, as a share of one CPU.
double share_of_cpu(std::optional<Pid> profiler, const std::function<void()>& work);

}  // namespace jvmscope::bench
