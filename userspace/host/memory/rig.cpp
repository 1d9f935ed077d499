#include "userspace/host/memory/rig.hpp"

#include <sys/mman.h>

#include <atomic>
#include <thread>

#include "userspace/base/descriptor.hpp"
#include "userspace/host/memory/sweeps.hpp"

namespace jvmscope::host {

Result<Buffer> Buffer::create(const Topology& topology, size_t bytes, Pages pages, std::optional<int> node) {
  const size_t usable = (bytes + huge_page_bytes - 1) / huge_page_bytes * huge_page_bytes;
  const size_t length = usable + huge_page_bytes;
  void* start = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return fail_errno("cannot allocate {} MiB to measure on", length >> 20);
  Buffer buffer;
  buffer.mapping_.reset(start, [length](void* mapping) { munmap(mapping, length); });

  size_t room = length;
  const std::span aligned(static_cast<uint8_t*>(std::align(huge_page_bytes, usable, start, room)), usable);
  if (pages != Pages::usual) madvise(aligned.data(), usable, pages == Pages::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  if (node) TRY(topology.place(aligned, *node));
  buffer.bytes_ = aligned.first(bytes);
  std::memset(aligned.data(), clean_card, bytes);
  return buffer;
}

std::optional<double> Buffer::huge_share() const {
  // The advice made it a mapping of its own.
  const std::string mappings = read_file("/proc/self/smaps").value_or("");
  const size_t own = mappings.find(fmt::format("\n{:x}-", reinterpret_cast<uintptr_t>(bytes_.data())));
  const size_t line = mappings.find("AnonHugePages:", own);
  long kilobytes = 0;
  if (line == std::string::npos || std::sscanf(&mappings[line], "AnonHugePages: %ld", &kilobytes) != 1)
    return std::nullopt;
  return std::min(static_cast<double>(kilobytes) * 1024 / static_cast<double>(bytes_.size()), 1.0);
}

void run_together(const Topology& topology, std::span<const int> cpus, Duration patience,
                  const std::function<void(size_t)>& work) {
  std::atomic<size_t> ready = 0;
  std::vector<std::jthread> threads;
  threads.reserve(cpus.size());
  for (size_t index = 0; index < cpus.size(); ++index) {
    threads.emplace_back([&, index] {
      topology.run_on(cpus[index]);  // If it may not, it measures from wherever it is.
      const auto deadline = std::chrono::steady_clock::now() + patience;
      for (++ready; ready < cpus.size() && std::chrono::steady_clock::now() < deadline;) __builtin_ia32_pause();
      work(index);
    });
  }
}

}  // namespace jvmscope::host
