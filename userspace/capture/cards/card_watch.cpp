#include "userspace/capture/cards/card_watch.hpp"

#include <algorithm>

#include "userspace/capture/cards/count_schedule.hpp"
#include "userspace/capture/clock.hpp"
#include "userspace/host/memory/sweep_limit.hpp"
#include "userspace/host/memory/sweeps.hpp"

namespace jvmscope::capture {
namespace {

using namespace std::chrono_literals;
using records::CardScan;
using symbolizer::Collector;

// Past this the speed of a cold sweep no longer depends on its size.
constexpr int64_t largest_measured_table = 128 << 20;

constexpr size_t max_kept_counts = 256;

CardScan::Method method_of(Collector collector, const symbolizer::ElfFile& libjvm) {
  if (collector == Collector::g1) return CardScan::REMEMBERED_SETS;
  if (collector == Collector::cms) return CardScan::WORDS_IN_CHUNKS;
  if (collector == Collector::serial) return CardScan::WORDS;
  return symbolizer::shares_large_arrays(libjvm) ? CardScan::BYTES : CardScan::BYTES_AND_OBJECTS;
}

}  // namespace

std::unique_ptr<CardWatch> CardWatch::start(KernelSide& kernel, Pid pid, const JvmTarget& jvm) {
  auto table = symbolizer::find_card_table(jvm.memory(), *jvm.hotspot());
  if (!table) return nullptr;
  std::unique_ptr<CardWatch> watch(new CardWatch(pid, jvm, *std::move(table)));
  const symbolizer::ElfFile& libjvm = jvm.libjvm().elf();
  watch->method_ = method_of(jvm.hotspot()->collector(), libjvm);
  watch->collected_ns_ = monotonic_ns();
  if (watch->method_ == CardScan::REMEMBERED_SETS) return watch;

  // Without the probes the scans have no times, which the view explains.
  const auto sites = symbolizer::find_card_scan_points(libjvm, jvm.hotspot()->collector());
  if (auto probes = Probes::attach(kernel.skeleton(), pid, libjvm, sites)) watch->probes_ = *std::move(probes);
  watch->thread_ = std::jthread(std::bind_front(&CardWatch::work, watch.get()));
  return watch;
}

void CardWatch::complete(records::Pause& pause, int64_t end_ns) {
  const records::Collection& collection = pause.collection();
  if (collection.scope() != records::Collection::YOUNG && collection.scope() != records::Collection::FULL) return;
  const int64_t previous_ns = std::exchange(collected_ns_, end_ns);
  std::optional<DirtyCount> count;
  {
    const std::scoped_lock lock(mutex_);
    for (; !counts_.empty() && counts_.front().time_ns < end_ns; counts_.pop_front()) {
      // Without probes, the counting thread cannot tell that a pause has begun.
      if (counts_.front().time_ns < end_ns - pause.total_ns()) count = counts_.front();
    }
  }
  if (collection.scope() != records::Collection::YOUNG) return;

  CardScan& scan = *pause.mutable_card_scan();
  scan.set_method(method_);
  scan.set_card_bytes(table_.card_bytes);
  if (method_ == CardScan::REMEMBERED_SETS) return;
  if (count) {
    const int64_t ran_ns = std::max<int64_t>(end_ns - pause.total_ns() - previous_ns, 1);
    const double time_share = static_cast<double>(count->time_ns - previous_ns) / static_cast<double>(ran_ns);
    if (method_ == CardScan::BYTES_AND_OBJECTS) scan.set_stale_cards(count->cards.stale());
    scan.set_dirty_cards(count->cards.all - scan.stale_cards());
    scan.set_counted_at(std::clamp(std::max(count->eden_share, time_share), 0.0, 1.0));
  }
  if (method_ != CardScan::WORDS_IN_CHUNKS && collection.before().has_old()) {
    scan.set_table_bytes((collection.before().old() + table_.card_bytes - 1) / table_.card_bytes);
  } else if (const auto swept = table_.swept.read(jvm_.memory())) {
    scan.set_table_bytes(table_.cards_of(*swept).size());
  }
  if (scan.table_bytes() > 0 && !scan.tasks().empty()) ask_for_limit(scan.table_bytes(), scan.tasks_size());
}

void CardWatch::ask_for_limit(int64_t table_bytes, int threads) {
  const int64_t bytes = std::clamp(table_bytes, host::shortest_timed_sweep_bytes, largest_measured_table);
  const int64_t before = last_asked_.table_bytes();
  if (threads == last_asked_.threads() && 4 * std::abs(bytes - before) < before) return;
  last_asked_.set_table_bytes(bytes);
  last_asked_.set_threads(threads);
  const std::scoped_lock lock(mutex_);
  owed_limit_ = last_asked_;
}

void CardWatch::measure_limit(bool exited) {
  std::unique_lock lock(mutex_);
  const auto& topology = host::Topology::of_host();
  if (!owed_limit_ || !topology) return;
  records::SweepLimit limit = *std::exchange(owed_limit_, std::nullopt);
  lock.unlock();

  if (!exited) cpus_ = topology->cpus_of(pid_);
  if (cpus_.empty()) cpus_ = topology->cpus_of(Pid{getpid()});
  const std::span cpus = std::span(cpus_).first(std::min<size_t>(cpus_.size(), limit.threads()));
  const symbolizer::Flags& flags = jvm_.hotspot()->flags();
  const bool huge = flags.is_on("UseTransparentHugePages") || flags.is_on("UseLargePages");
  // A JVM exits inside a safepoint.
  const auto rate =
      host::measure_sweep_limit(*topology, limit.table_bytes(), huge ? host::Pages::huge : host::Pages::usual, cpus,
                                [&] { return exited ? 0 : epoch(); });
  lock.lock();
  if (!rate) {
    if (!owed_limit_) owed_limit_ = limit;
    return;
  }
  limit.set_threads(static_cast<int32_t>(cpus.size()));
  limit.set_bytes_per_s(*rate);
  limit.set_instructions(std::string(host::vector_loops().front().instructions));
  measured_limit_ = limit;
  limit_is_new_ = true;
}

// Nothing if a pause begins meanwhile: it has better use for the CPU, and clears the cards.
std::optional<DirtyCards> CardWatch::count_between_pauses() const {
  const uint32_t running = epoch() & ~1U;
  const auto swept = table_.swept.read(jvm_.memory());
  if (!swept) return std::nullopt;
  return count_dirty_cards(jvm_.memory(), table_.cards_of(*swept), [&] { return epoch() != running; });
}

void CardWatch::work(const std::stop_token& stop) {
  const symbolizer::Heap& heap = jvm_.hotspot()->heap();
  CountSchedule schedule;
  std::condition_variable_any stopped;
  // The limit is measured again as the table or the number of workers changes, but ever more seldom.
  Duration between_limits = 500ms;
  int64_t may_measure_ns = 0;
  while (!stop.stop_requested()) {
    const auto used = heap.eden.used.read(jvm_.memory());
    const auto room = heap.eden.committed.read(jvm_.memory());
    const auto share =
        used && room > 0 ? std::optional(static_cast<double>(*used) / static_cast<double>(*room)) : std::nullopt;
    const auto collections = heap.collections.read(jvm_.memory());
    if (collections && epoch() % 2 == 0 && schedule.is_due({Duration(monotonic_ns()), *collections, share})) {
      const int64_t cpu_before_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
      const auto count = count_between_pauses();
      const int64_t counted_ns = monotonic_ns();
      schedule.counted(Duration(read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns), count.has_value());
      const std::scoped_lock lock(mutex_);
      if (count) counts_.push_back({counted_ns, *count, share.value_or(0)});
      if (counts_.size() > max_kept_counts) counts_.pop_front();
    }

    std::unique_lock lock(mutex_);
    stopped.wait_for(lock, stop, schedule.rest(Duration(monotonic_ns())), [] { return false; });
    if (!owed_limit_ || monotonic_ns() < may_measure_ns || stop.stop_requested()) continue;
    lock.unlock();
    measure_limit(false);
    between_limits = std::min<Duration>(2 * between_limits, 1min);
    may_measure_ns = monotonic_ns() + between_limits.count();
  }
}

void CardWatch::finish(bool exited) {
  thread_ = {};
  measure_limit(exited);
}

std::optional<records::SweepLimit> CardWatch::take_limit(bool again) {
  const std::scoped_lock lock(mutex_);
  return std::exchange(limit_is_new_, false) || again ? measured_limit_ : std::nullopt;
}

}  // namespace jvmscope::capture
