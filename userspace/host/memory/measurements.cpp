#include "userspace/host/memory/measurements.hpp"

#include <algorithm>
#include <atomic>
#include <barrier>
#include <cmath>
#include <random>

#include "userspace/base/descriptor.hpp"
#include "userspace/host/cgroup.hpp"

namespace jvmscope::host {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr size_t stride_lines = 8;
constexpr int trials = 5;
constexpr Duration trial_time = 3ms;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Makes the compiler compute a value that nothing uses.
template <class T>
void keep(T value) {
  asm volatile("" : : "r"(value) : "memory");
}

const void* chase(const void* line, size_t loads) {
  while (loads-- > 0) line = *static_cast<const void* const*>(line);
  keep(line);
  return line;
}

/// Bytes a second, over whole passes that take `time` at least.
double run_passes(Memory memory, MemoryLoop loop, Duration time) {
  // Reading the clock takes as long as a pass through the first cache.
  const size_t batch = std::max<size_t>((1 << 20) / memory.size(), 1);
  const auto start = Clock::now();
  size_t passes = 0;
  do {
    for (size_t i = 0; i < batch; ++i) keep(loop(memory));
    passes += batch;
  } while (Clock::now() - start < time);
  return static_cast<double>(passes * memory.size()) / seconds_since(start);
}

}  // namespace

void link_lines(std::span<uint8_t> memory, Access access) {
  const size_t lines = memory.size() / cache_line_bytes;
  const auto line = [&](size_t index) { return &memory[index * cache_line_bytes]; };
  const auto next = [&](size_t index) -> void*& { return *reinterpret_cast<void**>(line(index)); };
  if (access == Access::random) {
    // Sattolo's shuffle, which gives a single cycle.
    std::mt19937_64 random;
    next(0) = line(0);
    for (size_t i = 1; i < lines; ++i) next(i) = std::exchange(next(random() % i), line(i));
    return;
  }
  const size_t stride = access == Access::strided ? stride_lines : 1;
  for (size_t i = 0; i < lines; ++i) next(i) = line(i + stride < lines ? i + stride : (i + 1) % stride);
}

double measure_latency(std::span<uint8_t> memory, Access access) {
  constexpr size_t batch = 4096;
  link_lines(memory, access);
  // The caches hold what linking left there, until a pass has pushed that out.
  const void* line = chase(memory.data(), std::min<size_t>(2 * memory.size() / cache_line_bytes, 1 << 20));
  double best_ns = INFINITY;
  for (int trial = 0; trial < trials; ++trial) {
    const auto start = Clock::now();
    size_t loads = 0;
    for (; loads == 0 || Clock::now() - start < trial_time; loads += batch) line = chase(line, batch);
    best_ns = std::min(best_ns, 1e9 * seconds_since(start) / static_cast<double>(loads));
  }
  return best_ns;
}

uint64_t read_strided(Memory memory) {
  uint64_t sum = 0;
  for (size_t first = 0; first < stride_lines * cache_line_bytes; first += cache_line_bytes) {
    for (size_t at = first; at < memory.size(); at += stride_lines * cache_line_bytes) sum += memory[at];
  }
  return sum;
}

uint64_t read_randomly(Memory memory) {
  // Each pass goes on where the last one stopped, or a cache could keep the lines that one pass happens to pick.
  thread_local uint64_t counter = 0;
  const uint64_t lines = memory.size() / cache_line_bytes;
  uint64_t sum = 0;
  for (uint64_t i = counter, end = counter += lines; i < end; ++i) {
    const uint64_t spread = i * 0x9e3779b97f4a7c15;
    const uint64_t mixed = (spread ^ spread >> 32) * 0xd6e8feb86659fd93;
    sum += memory[((mixed >> 32) * lines >> 32) * cache_line_bytes];
  }
  return sum;
}

std::vector<double> measure_bandwidths(Memory memory, std::span<const MemoryLoop> loops) {
  std::vector<double> best(loops.size());
  for (int trial = 0; trial < trials; ++trial) {
    for (size_t i = 0; i < loops.size(); ++i) best[i] = std::max(best[i], run_passes(memory, loops[i], trial_time));
  }
  return best;
}

Result<double> measure_joint_bandwidth(const Topology& topology, std::span<const int> cpus, size_t bytes,
                                       std::optional<int> node) {
  // Threads that took turns on a busy machine would each see the whole of its bandwidth, so they share one clock.
  Clock::time_point start;
  std::atomic<size_t> read_bytes = 0;
  double best = 0;
  std::barrier trial_edge(std::ssize(cpus), [&]() noexcept {
    if (read_bytes > 0) best = std::max(best, static_cast<double>(read_bytes.exchange(0)) / seconds_since(start));
    start = Clock::now();
  });
  std::vector<Result<Buffer>> buffers(cpus.size());
  run_together(topology, cpus, 0s, [&](size_t index) {
    const Result<Buffer>& buffer = buffers[index] = Buffer::create(topology, bytes / cpus.size(), Pages::huge, node);
    if (!buffer) return trial_edge.arrive_and_drop();
    trial_edge.arrive_and_wait();
    Memory rest;
    for (int trial = 0; trial < trials; ++trial) {
      size_t own_bytes = 0;
      do {
        if (rest.empty()) rest = buffer->bytes();
        const Memory chunk = rest.first(std::min(rest.size(), huge_page_bytes));
        keep(vector_loops().front().read(chunk));
        rest = rest.subspan(chunk.size());
        own_bytes += chunk.size();
      } while (Clock::now() - start < 10 * trial_time);
      read_bytes += own_bytes;
      trial_edge.arrive_and_wait();
    }
  });
  for (Result<Buffer>& buffer : buffers) TRY(std::move(buffer));
  return best;
}

int64_t available_memory_bytes() {
  const std::string figures = read_file("/proc/meminfo").value_or("");
  long kilobytes = 0;
  std::sscanf(&figures[std::min(figures.find("MemAvailable:"), figures.size())], "MemAvailable: %ld", &kilobytes);
  const auto cgroup = find_cgroup(Pid{getpid()}, "memory");
  const auto limit = cgroup ? read_memory_limit(*cgroup) : std::nullopt;
  return limit ? std::min(kilobytes << 10, static_cast<int64_t>(limit->value)) : kilobytes << 10;
}

}  // namespace jvmscope::host
