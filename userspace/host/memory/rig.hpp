// What a measurement of memory is made with: a buffer of known pages in a known place, and threads on known CPUs.
#pragma once

#include <functional>
#include <optional>

#include "userspace/host/topology.hpp"

namespace jvmscope::host {

inline constexpr size_t small_page_bytes = 4 << 10;
inline constexpr size_t huge_page_bytes = 2 << 20;

enum class Pages { usual, small, huge };

class Buffer {
 public:
  /// It is full of clean cards. Huge pages are only asked for: see `huge_share`.
  static Result<Buffer> create(const Topology& topology, size_t bytes, Pages pages, std::optional<int> node = {});

  std::span<uint8_t> bytes() const { return bytes_; }

  /// The part of it that the kernel did put in huge pages.
  std::optional<double> huge_share() const;

 private:
  std::shared_ptr<void> mapping_;
  std::span<uint8_t> bytes_;
};

/// Calls `work` with the index of each CPU, on a thread that is bound to it. The threads wait for each other to start,
/// but only for `patience`: they spin, and the CPUs may have better things to do.
void run_together(const Topology& topology, std::span<const int> cpus, Duration patience,
                  const std::function<void(size_t)>& work);

}  // namespace jvmscope::host
