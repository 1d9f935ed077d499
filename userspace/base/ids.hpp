// Types of their own for the numbers that are easily mixed up, and the unit of every duration.
#pragma once

#include <chrono>
#include <cstdint>

namespace jvmscope {

/// A process, as jvmscope's own pid namespace numbers it.
enum class Pid : int32_t {};

/// A thread, as jvmscope's own pid namespace numbers it.
enum class Tid : int32_t {};

constexpr int32_t number(Pid pid) {
  return static_cast<int32_t>(pid);
}
constexpr int32_t number(Tid tid) {
  return static_cast<int32_t>(tid);
}

using Duration = std::chrono::nanoseconds;

}  // namespace jvmscope
