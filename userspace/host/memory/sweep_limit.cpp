#include "userspace/host/memory/sweep_limit.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "userspace/host/memory/sweeps.hpp"

namespace jvmscope::host {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int sweeps_wanted = 7;
constexpr Duration time_allowed = 500ms;

// The threads take chunks as they go, so one that is kept from its CPU does not hold the others up.
std::optional<Duration> time_sweep(const Topology& topology, Memory table, std::span<const int> cpus,
                                   const std::function<bool()>& interrupted) {
  const size_t chunk_bytes = std::clamp<size_t>(table.size() / cpus.size() / 4, 16 << 10, 512 << 10);
  const MemoryLoop sweep = vector_loops().front().sweep;
  std::atomic<size_t> claimed = 0;
  std::atomic<size_t> swept = 0;
  Clock::time_point began;
  Clock::time_point ended;
  run_together(topology, cpus, 1ms, [&](size_t) {
    for (size_t at = 0; !interrupted() && (at = claimed.fetch_add(chunk_bytes)) < table.size();) {
      if (at == 0) began = Clock::now();
      const Memory chunk = table.subspan(at, std::min(chunk_bytes, table.size() - at));
      sweep(chunk);
      if (swept.fetch_add(chunk.size()) + chunk.size() == table.size()) ended = Clock::now();
    }
  });
  return swept == table.size() && ended > began ? std::optional(ended - began) : std::nullopt;
}

}  // namespace

Result<int64_t> measure_sweep_limit(const Topology& topology, size_t table_bytes, Pages pages,
                                    std::span<const int> cpus, const PauseEpoch& epoch) {
  const Buffer table = TRY(Buffer::create(topology, table_bytes, pages));
  const auto deadline = Clock::now() + time_allowed;
  const auto await_running = [&] {
    while (epoch() % 2 != 0 && Clock::now() < deadline) std::this_thread::sleep_for(250us);
  };
  std::optional<Duration> best;
  for (int sweeps = 0; sweeps < sweeps_wanted && Clock::now() < deadline;) {
    await_running();
    evict(table.bytes());
    await_running();
    const uint32_t running = epoch() & ~1U;
    const auto taken = time_sweep(topology, table.bytes(), cpus, [&] { return epoch() != running; });
    if (!taken) continue;
    best = std::min(*taken, best.value_or(*taken));
    ++sweeps;
  }
  if (!best) return fail("no sweep fitted between two pauses");
  return static_cast<int64_t>(static_cast<double>(table_bytes) / std::chrono::duration<double>(*best).count());
}

}  // namespace jvmscope::host
