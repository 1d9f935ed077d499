#include "userspace/view/gc_findings.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "userspace/analysis/gc_sizing.hpp"
#include "userspace/records/release.hpp"
#include "userspace/view/phrases.hpp"
#include "userspace/view/units.hpp"

namespace jvmscope::view {
namespace {

using namespace std::chrono_literals;
using analysis::Distribution;
using analysis::GcRun;
using analysis::Growth;
using analysis::Kind;
using records::Collection;
using Found = std::optional<Finding>;

constexpr int64_t megabyte = 1 << 20;

bool uses(const GcRun& run, std::string_view collector) {
  return run.jvm().collector().starts_with(collector);
}

/// -Xmx, or failing that the most that the heap was seen to have.
int64_t heap_limit(const GcRun& run) {
  return run.max_heap().value_or(run.heap.resizing.largest);
}

std::string of_the_heap(const GcRun& run) {
  return fmt::format(fmt::runtime(run.max_heap() ? "a heap of at most {}" : "a heap of {} (its largest in this run)"),
                     format_bytes(heap_limit(run)));
}

std::string larger_heap(const GcRun& run) {
  const int64_t bytes = std::max(heap_limit(run) + heap_limit(run) / 2, 3 * run.heap.live.marks().level().value_or(0));
  return bytes > 0 ? "-Xmx" + size_flag(bytes) : "-Xmx";
}

/// The flag with `factor` times its value, within `most`. Where the source does not give that, only the direction is
/// safe.
std::string changed(const GcRun& run, std::string_view flag, double factor, int64_t most = INT32_MAX) {
  const auto value = run.flag(flag);
  if (value.value_or(0) <= 0 || *value > most) return fmt::format("a {} -XX:{}", factor > 1 ? "higher" : "lower", flag);
  return fmt::format("-XX:{}={}", flag,
                     std::clamp<int64_t>(std::llround(static_cast<double>(*value) * factor), 1, most));
}

template <class Predicate>
Distribution pauses_where(const GcRun& run, Predicate wanted) {
  return run.pauses.collections.select(wanted);
}

std::string cost_of(const Distribution& pauses, std::string_view noun) {
  if (pauses.count() == 1) return fmt::format("{} took {}", count_text(1, noun), duration_text(pauses.total()));
  return fmt::format("{} took {}, the longest {}", count_text(pauses.count(), noun), duration_text(pauses.total()),
                     duration_text(pauses.max()));
}

/// Growth that was still seen in the later half of the run: a JVM that collected only while it started has none.
std::optional<Growth> lasting_growth(const analysis::Floor& floor, const GcRun& run) {
  const auto growth = floor.marks().growth();
  return growth && growth->end >= run.length / 2 && growth->to > growth->from ? growth : std::nullopt;
}

std::string growth_text(const Growth& growth, const GcRun& run) {
  std::string sizes = fmt::format("from {} to {}", format_bytes(growth.from), format_bytes(growth.to));
  if (!run.elapsed()) return sizes;
  const bool slow = growth.per_second < megabyte / 10.0;
  return fmt::format("{} in the last {}, at {} {}", sizes, duration_text(growth.span),
                     format_bytes(std::llround(growth.per_second * (slow ? 3600 : 1))), slow ? "an hour" : "a second");
}

Duration time_to_reach(int64_t limit, const Growth& growth) {
  const double seconds = std::clamp(static_cast<double>(limit - growth.to) / growth.per_second, 0.0, 1e9);
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

Found growing_live_set(const GcRun& run) {
  const auto growth = lasting_growth(run.heap.live, run);
  const int64_t limit = heap_limit(run);
  if (!growth) return {};
  // An application that is warming up grows too, so a short run has to show more.
  const int64_t least = std::max(growth->from / 20, limit / (run.length < 1h ? 20 : 100));
  // A concurrent cycle may leave much garbage for the next, so the last mark alone does not decide.
  if (growth->to - growth->from < least || *run.heap.live.marks().level() - growth->from < least / 2) return {};
  std::string message = "The live set keeps growing.";
  if (run.elapsed() && limit > 0) {
    message +=
        fmt::format(" At this pace it fills the heap in about {}.", duration_text(time_to_reach(limit, *growth)));
  }
  return Finding{
      "growing_live_set", message,
      fmt::format("What collections of the old generation left in use rose {}, in {}.", growth_text(*growth, run),
                  of_the_heap(run)),
      fmt::format("Unless a cache is still filling, this is a leak, and {} only delays the end. {}", larger_heap(run),
                  uses(run, "J9") ? "J9 dumps the heap when it is full: see there what holds the memory."
                                  : "Add -XX:+HeapDumpOnOutOfMemoryError to see what holds the memory.")};
}

Found class_leak(const GcRun& run) {
  const auto growth = lasting_growth(run.heap.classes, run);
  if (!growth || growth->to - growth->from < std::max(4 * megabyte, growth->from / (run.length < 1h ? 6 : 20)))
    return {};
  const bool permanent = run.heap.has_permanent_generation;
  const std::string_view flag = permanent ? "MaxPermSize" : "MaxMetaspaceSize";
  std::string message = fmt::format("{} keeps growing: classes are loaded and not unloaded.",
                                    permanent ? "The permanent generation" : "Metaspace");
  const auto limit = run.flag(flag);
  const bool limited = limit && *limit < int64_t{1} << 40;
  if (limited && run.elapsed()) {
    message += fmt::format(" At this pace it reaches its limit of {} in about {}.", format_bytes(*limit),
                           duration_text(time_to_reach(*limit, *growth)));
  }
  std::string evidence =
      fmt::format("After collections that can unload classes, it rose {}.", growth_text(*growth, run));
  if (run.heap.classes_loaded && run.heap.classes_unloaded) {
    evidence +=
        fmt::format(" {} classes were loaded and {} unloaded.", *run.heap.classes_loaded, *run.heap.classes_unloaded);
  }
  return Finding{
      "class_leak", message, evidence,
      fmt::format("Unless the application was still starting, something holds on to class loaders. -verbose:class "
                  "names the classes, and -XX:{}={} {}.{}",
                  flag, size_flag(2 * (limited ? *limit : growth->to)),
                  limited ? "delays the end" : "keeps them from taking the host's memory",
                  permanent && uses(run, "CMS") ? " CMS unloads none without -XX:+CMSClassUnloadingEnabled." : "")};
}

Found metaspace_threshold(const GcRun& run) {
  const Distribution full = pauses_where(
      run, [](const Kind& kind) { return kind.scope == Collection::FULL && kind.cause == "Metadata GC Threshold"; });
  if (full.count() < 2) return {};
  return Finding{"metaspace_threshold", "Metaspace causes a full collection each time it has to grow.",
                 cost_of(full, "full collection") + ".",
                 fmt::format("Start it large enough: -XX:MetaspaceSize={}.",
                             size_flag(2 * run.heap.classes_bytes.value_or(128 * megabyte)))};
}

Found heap_too_small(const GcRun& run) {
  const auto live = run.heap.live.marks().level();
  const int64_t limit = heap_limit(run);
  if (!live || run.heap.live.marks().count() < 2 || limit == 0) return {};
  const int64_t old = run.heap.old_capacity.value_or(0);
  const bool old_is_full = old > limit / 3 && *live >= old - old / 10 && run.heap.committed >= limit - limit / 10;
  // A heap that could still grow is kept up to 70% full.
  if (*live < limit / 10 * (run.max_heap() ? 7 : 8) && !old_is_full) return {};
  std::string evidence =
      fmt::format("Collections leave {} in use, {} of {}.", format_bytes(*live),
                  percent_text(static_cast<double>(*live) / static_cast<double>(limit)), of_the_heap(run));
  if (old_is_full) evidence += fmt::format(" The old generation holds {}.", format_bytes(old));
  return Finding{"heap_too_small", "The heap is too small for its live set, so each collection frees little.", evidence,
                 fmt::format("Give it three times the live set: {}.", larger_heap(run))};
}

std::string larger_young(const GcRun& run) {
  if (uses(run, "G1")) {
    return changed(run, "MaxGCPauseMillis", 2) +
           " lets G1 use a larger young generation, if the heap has room and -Xmn does not fix it";
  }
  return fmt::format("-Xmn{} about doubles the young generation; add as much to the heap",
                     size_flag(std::llround(2 * analysis::young_size(run))));
}

Found premature_promotion(const GcRun& run) {
  const int64_t promoted = run.heap.promoted.bytes.value_or(0);
  const int64_t allocated = run.heap.allocated.bytes.value_or(0);
  const int64_t reclaimed = promoted - run.heap.old_growth;
  if (run.heap.young.sized < 10 || promoted == 0 || allocated <= 0 || promoted < allocated / 8 ||
      reclaimed < promoted / 2)
    return {};
  std::string evidence =
      fmt::format("{} of what was allocated was promoted ({}), and the old generation later gave back {}.",
                  percent_text(static_cast<double>(promoted) / static_cast<double>(allocated)), format_bytes(promoted),
                  format_bytes(reclaimed));
  const analysis::TenuringStatistics& tenuring = run.heap.tenuring;
  if (tenuring.lowered > 0)
    evidence += fmt::format(" The tenuring threshold was lowered in {} of {} collections.", tenuring.lowered,
                            tenuring.thresholds);
  const bool never_ages = tenuring.max_threshold.value_or(15) <= 1 && !uses(run, "J9");
  return Finding{"premature_promotion",
                 "Objects are promoted that die soon after, and only an old collection can free them.", evidence,
                 never_ages ? "Let them age in the survivor spaces: -XX:MaxTenuringThreshold=6."
                            : fmt::format("Give them time to die young: {}.", larger_young(run))};
}

Found survivor_overflow(const GcRun& run) {
  const analysis::TenuringStatistics& tenuring = run.heap.tenuring;
  if (tenuring.overflows < 10 || tenuring.overflows < tenuring.collections / 2 ||
      tenuring.promoted_in_overflows < run.heap.allocated.bytes.value_or(0) / 50)
    return {};
  return Finding{"survivor_overflow", "The survivor space overflows, so objects are promoted whatever their age.",
                 fmt::format("It was full after {} of {} young collections, which promoted {}.", tenuring.overflows,
                             tenuring.collections, format_bytes(tenuring.promoted_in_overflows)),
                 fmt::format("Make it larger with {}{}. Or: {}.", changed(run, "SurvivorRatio", 0.5),
                             uses(run, "Parallel") ? " and -XX:-UseAdaptiveSizePolicy" : "", larger_young(run))};
}

std::string earlier_cycle(const GcRun& run) {
  if (uses(run, "CMS")) {
    return fmt::format("start the cycle earlier with -XX:+UseCMSInitiatingOccupancyOnly and {}",
                       changed(run, "CMSInitiatingOccupancyFraction", 0.7));
  }
  if (uses(run, "G1")) {
    return fmt::format("start marking earlier with {}{}", changed(run, "InitiatingHeapOccupancyPercent", 0.7),
                       release_of(run.jvm()) >= 9 ? " and -XX:-G1UseAdaptiveIHOP" : "");
  }
  if (uses(run, "J9")) return "start marking earlier with -Xconcurrentslack";
  return "give the cycle more threads with " + changed(run, "ConcGCThreads", 2);
}

std::string failures_text(const analysis::Failures& failures) {
  return fmt::format(
      "{} took {}{}.", count_text(failures.count, "such pause"), duration_text(Duration(failures.total_ns)),
      failures.first.clock == records::Process::NONE ? "" : ". The first was at " + time_text(failures.first));
}

Found promotion_failure(const GcRun& run) {
  const analysis::Failures& failures = run.failures[records::PROMOTION_FAILURE];
  if (failures.count == 0) return {};
  return Finding{"promotion_failure",
                 "A young collection found no room in the old generation for what it had to promote.",
                 failures_text(failures),
                 fmt::format("Give the old generation more room with {}{}.", larger_heap(run),
                             uses(run, "CMS") ? ". CMS does not compact, so also " + earlier_cycle(run) : "")};
}

Found evacuation_failure(const GcRun& run) {
  const analysis::Failures& failures = run.failures[records::EVACUATION_FAILURE];
  if (failures.count == 0) return {};
  return Finding{"evacuation_failure", "G1 ran out of free regions to copy live objects to.", failures_text(failures),
                 fmt::format("Keep more of them free with {}, or enlarge the heap with {}.",
                             changed(run, "G1ReservePercent", 2, 50), larger_heap(run))};
}

// Few sources say so in words. But a concurrent collector makes a full collection for want of room for no other reason.
Found concurrent_mode_failure(const GcRun& run) {
  const analysis::Failures& said = run.failures[records::CONCURRENT_MODE_FAILURE];
  const Distribution full = pauses_where(run, [&](const Kind& kind) {
    return kind.scope == Collection::FULL && (uses(run, "CMS") || uses(run, "G1") || uses(run, "Shenandoah")) &&
           (kind.cause.starts_with("Allocation Failure") || kind.cause == "G1 Compaction Pause" ||
            kind.cause == "G1 Evacuation Pause" || kind.cause == "G1 Humongous Allocation");
  });
  const int64_t unexplained = full.count() - run.failures[records::PROMOTION_FAILURE].count;
  if (said.count == 0 && unexplained <= 0) return {};
  return Finding{"concurrent_mode_failure",
                 "The heap filled before the concurrent cycle was done, so the rest of it ran in a pause.",
                 said.count >= unexplained ? failures_text(said) : cost_of(full, "full collection") + ".",
                 fmt::format("Enlarge the heap with {}, or {}.", larger_heap(run), earlier_cycle(run))};
}

Found allocation_stalls(const GcRun& run) {
  if (run.pauses.stalls.count() == 0) return {};
  const bool could_have_generations =
      release_of(run.jvm()) >= 21 && release_of(run.jvm()) <= 22 && !run.heap.promoted.bytes;
  return Finding{"allocation_stalls", "Threads had to wait for the collector to free memory. No pause shows this time.",
                 cost_of(run.pauses.stalls, "stall") + ".",
                 fmt::format("Enlarge the heap with {}, or {}.{}", larger_heap(run), earlier_cycle(run),
                             could_have_generations ? " -XX:+ZGenerational frees young garbage sooner." : "")};
}

Found humongous_allocation(const GcRun& run) {
  const int64_t caused =
      pauses_where(run, [](const Kind& kind) { return kind.cause == "G1 Humongous Allocation"; }).count();
  const int64_t all = pauses_where(run, [](const Kind& kind) { return kind.scope != Collection::CYCLE_STEP; }).count();
  if (caused < 3 || caused < all / 10) return {};
  std::string evidence = fmt::format("They caused {} of {} collections.", caused, all);
  if (run.heap.most_humongous > 0)
    evidence += fmt::format(" They took up to {} of the heap.", format_bytes(run.heap.most_humongous));

  const int64_t usual = std::clamp<int64_t>(
      static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(heap_limit(run) / 2048))), megabyte, 32 * megabyte);
  const int64_t region = std::clamp(run.flag("G1HeapRegionSize").value_or(usual), megabyte, 512 * megabyte);
  const int64_t larger = std::min(4 * region, (release_of(run.jvm()) >= 18 ? 512 : 32) * megabyte);
  return Finding{
      "humongous_allocation",
      "Objects of half a G1 region or more go straight to the old generation, and keep starting collections.", evidence,
      larger > region
          ? fmt::format(
                "With -XX:G1HeapRegionSize={}, those below {} are ordinary objects. Split or reuse larger ones.",
                size_flag(larger), format_bytes(larger / 2))
          : "The regions are as large as this JDK allows, so split or reuse the large arrays."};
}

Found explicit_gc(const GcRun& run) {
  const auto is_explicit = [](const Kind& kind) { return kind.cause == "System.gc()"; };
  const Distribution full =
      pauses_where(run, [&](const Kind& kind) { return is_explicit(kind) && kind.scope == Collection::FULL; });
  // A concurrent cycle is counted by its most frequent pause, and one that starts now and then does no harm.
  int64_t cycles = 0;
  for (const auto* kinds : {&run.pauses.collections, &run.pauses.concurrent}) {
    for (const Kind& kind : kinds->all()) cycles = std::max(cycles, is_explicit(kind) ? kind.count() : 0);
  }
  if (full.count() == 0 && (cycles < 3 || run.length / cycles > 10min)) return {};

  const bool could_be_concurrent = full.count() > 0 && (uses(run, "G1") || uses(run, "CMS") || uses(run, "Shenandoah"));
  std::string advice =
      could_be_concurrent
          ? "Remove the call, or make it a concurrent cycle with -XX:+ExplicitGCInvokesConcurrent."
          : fmt::format("Remove the call, or ignore it with {}, unless direct buffers rely on it to be freed.",
                        uses(run, "J9") ? "-Xdisableexplicitgc" : "-XX:+DisableExplicitGC");
  if (const Duration period = run.length / std::max<int64_t>(full.count(), 1);
      full.count() >= 3 && period > 40min && period < 80min) {
    advice += " Once an hour is how RMI calls it: see -Dsun.rmi.dgc.server.gcInterval.";
  }
  return Finding{"explicit_gc", "Something calls System.gc().",
                 full.count() > 0 ? cost_of(full, "full collection") + "."
                                  : fmt::format("It started {}.", count_text(cycles, "concurrent cycle")),
                 advice};
}

// Growing to its working size is what a heap does by default, and is worth a flag only if it is slow or does not end.
Found heap_resizing(const GcRun& run) {
  const analysis::Resizing& resizing = run.heap.resizing;
  const bool back_and_forth = std::min(resizing.grown, resizing.shrunk) >= 3;
  const bool from_far_too_small = resizing.grown >= 5 && resizing.largest / 16 >= resizing.smallest;
  if (!back_and_forth && resizing.grown_by_full < 3 && !from_far_too_small) return {};
  if (run.flag("InitialHeapSize") >= heap_limit(run) || resizing.largest / 3 * 2 < resizing.smallest ||
      uses(run, "ZGC"))
    return {};
  return Finding{
      "heap_resizing",
      back_and_forth ? "The heap keeps shrinking and growing again."
                     : "The heap starts far below the size that it needs, and collects its way up.",
      fmt::format("It grew {} ({} in a full collection) and shrank {}, between {} and {}.",
                  count_text(resizing.grown, "time"), resizing.grown_by_full, count_text(resizing.shrunk, "time"),
                  format_bytes(resizing.smallest), format_bytes(resizing.largest)),
      fmt::format("Start it at the size that it reaches: -Xms{}m.", resizing.largest / megabyte)};
}

Found idle_pauses(const GcRun& run) {
  const analysis::IdlePauses& idle = run.idle;
  const Duration lost(idle.idle_ns);
  if (lost < 200ms || (lost < run.pauses.collections.sum().total() / 20 && idle.worst_real < 1s)) return {};
  return Finding{
      "real_above_cpu", "Pauses took far longer than the CPU time in them: the collector was waiting, not working.",
      fmt::format("{} spent {} off the CPU. The worst took {} with {} of user and system time{}.",
                  count_text(idle.count, "pause"), duration_text(lost), duration_text(idle.worst_real),
                  duration_text(idle.worst_cpu),
                  idle.worst_end.clock == records::Process::NONE ? "" : ", at " + time_text(idle.worst_end)),
      fmt::format("Look for a CPU quota, a busy host, swapping or a slow disk: `jvmscope gc PID` tells which. {}",
                  uses(run, "J9")
                      ? "Write the log to a fast disk with -Xverbosegclog."
                      : fmt::format("Against the disk, use -XX:+PerfDisableSharedMem{}.",
                                    release_of(run.jvm()) >= 17 ? " and -Xlog:async" : " and put the log on a tmpfs"))};
}

// The gravest first.
constexpr std::array rules{growing_live_set,    class_leak,           heap_too_small,      concurrent_mode_failure,
                           evacuation_failure,  promotion_failure,    allocation_stalls,   idle_pauses,
                           explicit_gc,         humongous_allocation, premature_promotion, survivor_overflow,
                           metaspace_threshold, heap_resizing};

}  // namespace

std::vector<Finding> gc_findings(const analysis::GcStatistics& statistics) {
  std::vector<Finding> findings;
  for (const auto rule : rules) {
    for (auto run = statistics.runs.rbegin(); run != statistics.runs.rend(); ++run) {
      Found found = rule(*run);
      if (!found) continue;
      if (statistics.run_count > 1) found->evidence = fmt::format("Run {}: {}", run->number, found->evidence);
      findings.push_back(*std::move(found));
      break;
    }
  }
  return findings;
}

}  // namespace jvmscope::view
