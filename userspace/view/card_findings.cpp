#include "userspace/view/card_findings.hpp"

#include <fmt/format.h>

#include "userspace/records/flags.hpp"
#include "userspace/view/phrases.hpp"

namespace jvmscope::view {
namespace {

using analysis::CardSummary;
using analysis::CardVerdict;
using records::CardScan;

constexpr std::string_view newer_parallel = "17.0.12, a current update of 21, or 22 and later";

/// Each piece of advice is a sentence, or nothing if it does not fit this JVM.
class Adviser {
 public:
  Adviser(const CardSummary& summary, const records::Process& process) : summary_(summary), process_(process) {}

  Finding code_bound() const {
    return {"card_sweep_code_bound",
            fmt::format("The card sweep takes {} of each young pause, and the collector's code is what limits it",
                        format_duration(pause().costs->sweep_ns)),
            fmt::format("{} {}{} At that limit the pause would be about {}, not {}.", rates(), how_it_sweeps(),
                        stale_cards(), format_duration(*summary_.pause_at_limit()), format_duration(pause().gc_ns)),
            joined({larger_chunks(),
                    only_for(CardScan::BYTES_AND_OBJECTS,
                             fmt::format("In JDK {}, Parallel looks up fewer objects and leaves no stale cards.",
                                         newer_parallel)),
                    larger_cards(), more_workers(), another_collector()})};
  }

  Finding bandwidth_bound() const {
    return {"card_sweep_bandwidth_bound",
            fmt::format("The card sweep takes {} of each young pause, and is near the limit of this machine's memory",
                        format_duration(pause().costs->sweep_ns)),
            rates() + " Faster code could not halve it.",
            joined({"Only a smaller table helps: keep less in the old space.", larger_cards(), another_collector()})};
  }

  Finding imbalanced() const {
    return {
        "card_scan_imbalanced",
        fmt::format("One worker does much of the card scan, which takes {} of each young pause",
                    format_duration(*pause().scan_ns)),
        fmt::format(
            "The slowest of the {} workers takes {:.1f} times their mean. Shared evenly, the scan would take about {}.",
            summary_.workers, *summary_.imbalance,
            format_duration(std::llround(static_cast<double>(*summary_.busy_ns) / *summary_.imbalance))),
        joined(
            {only_for(
                 CardScan::BYTES_AND_OBJECTS,
                 fmt::format("This Parallel leaves a large array to the worker in whose stripe it starts. In JDK {}, "
                             "the workers share it.",
                             newer_parallel)),
             only_for(CardScan::WORDS_IN_CHUNKS,
                      fmt::format("Deal the table out in smaller pieces: lower -XX:ParGCCardsPerStrideChunk from {}.",
                                  flag("ParGCCardsPerStrideChunk").value_or(256))),
             "Split large arrays of references that the application keeps writing to."})};
  }

  Finding dirty_cards() const {
    const std::string count =
        pause().count ? fmt::format("About {} cards are dirty at each pause. ", pause().count->dirty) : "";
    // Refinement takes cards off the log buffers. One that leads to a young object is scanned in the pause all the
    // same.
    const bool mostly_merging = pause().merge_ns > *pause().scan_ns / 2;
    return {
        "dirty_cards",
        fmt::format("Following references from old objects takes {}{} of each young pause",
                    pause().method == CardScan::REMEMBERED_SETS ? "" : "about ",
                    format_duration(pause().costs->dirty_ns)),
        count + "A card is dirty where the application has stored a reference in an old object.",
        joined(
            {"Store fewer references in long-lived objects: update cached values in place, or keep them in primitive "
             "arrays. `jvmscope profile -e alloc` shows where the new values are made.",
             mostly_merging ? fmt::format("Lowering -XX:G1RSetUpdatingPauseTimePercent from {} has more of the cards "
                                          "refined between pauses.",
                                          flag("G1RSetUpdatingPauseTimePercent").value_or(10))
                            : "",
             more_workers()})};
  }

  Finding starved() const {
    return {"card_scan_starved", "The workers wait for CPUs while they scan cards",
            fmt::format("The scan takes {}, and would take {} if they all ran at once.",
                        format_duration(*pause().scan_ns), format_duration(*summary_.busy_ns)),
            "`jvmscope gc` says who has their CPUs."};
  }

 private:
  const analysis::CardPause& pause() const { return summary_.typical; }
  std::optional<int64_t> flag(std::string_view name) const { return records::integer_flag(process_.jvm(), name); }
  std::string only_for(CardScan::Method method, const std::string& advice) const {
    return pause().method == method ? advice : "";
  }

  static std::string joined(std::vector<std::string> sentences) {
    std::erase(sentences, "");
    return fmt::to_string(fmt::join(sentences, " "));
  }

  std::string rates() const {
    return fmt::format("It gets through {} of table at about {}, and this machine can sweep {} with {}.",
                       format_bytes(*pause().table_bytes), rate_text(*summary_.sweep_bytes_per_s()),
                       rate_text(static_cast<double>(summary_.limit->bytes_per_s())),
                       count_text(summary_.limit->threads(), "thread"));
  }

  std::string_view how_it_sweeps() const {
    switch (pause().method) {
      case CardScan::WORDS:
        return "Serial tests a word of cards at a time, on one thread.";
      case CardScan::WORDS_IN_CHUNKS:
        return "ParNew looks up the objects at the ends of every chunk of cards, even a clean one.";
      case CardScan::BYTES_AND_OBJECTS:
        return "This Parallel tests one card at a time, and looks up the objects at both ends of every 128 cards.";
      default:
        return "Parallel tests one card at a time, and looks up an object for every 128 cards.";
    }
  }

  // From one stripe in eight, they cost about as much as the rest of the sweep.
  std::string stale_cards() const {
    if (!pause().count || pause().count->stale <= *pause().table_bytes / 1024) return "";
    return fmt::format(
        " It never cleans a card that two of its stripes share, and so scans {} stale ones in every pause until the "
        "next full collection.",
        pause().count->stale);
  }

  // As large as still leaves each worker dozens of chunks.
  std::string larger_chunks() const {
    const auto per_worker = static_cast<uint64_t>(*pause().table_bytes / std::max(summary_.workers, 1));
    const auto cards = static_cast<int64_t>(std::min<uint64_t>(std::bit_floor(per_worker / 64), 32768));
    if (pause().method != CardScan::WORDS_IN_CHUNKS || flag("ParGCCardsPerStrideChunk").value_or(256) >= cards)
      return "";
    return fmt::format("Try -XX:+UnlockDiagnosticVMOptions -XX:ParGCCardsPerStrideChunk={}.", cards);
  }

  std::string larger_cards() const {
    const auto bytes = flag("GCCardSizeInBytes");
    if (!bytes || *bytes >= 1024 || *bytes <= 0) return "";
    return fmt::format(
        "-XX:GCCardSizeInBytes=1024 divides the table by {}, and leaves more to scan in each dirty card.",
        1024 / *bytes);
  }

  std::string more_workers() const {
    if (pause().method == CardScan::WORDS || 2 * summary_.workers > process_.host_cpus()) return "";
    return fmt::format("The scan has {} and the host {} CPUs: if the JVM may use them, raise -XX:ParallelGCThreads.",
                       count_text(summary_.workers, "worker"), process_.host_cpus());
  }

  static std::string another_collector() {
    return "G1 (-XX:+UseG1GC) has no such sweep, at the price of a dearer write barrier.";
  }

  const CardSummary& summary_;
  const records::Process& process_;
};

}  // namespace

std::vector<Finding> card_findings(const CardSummary& summary, const records::Process& process) {
  const Adviser adviser(summary, process);
  std::vector<Finding> findings;
  if (summary.verdict == CardVerdict::code_bound) findings.push_back(adviser.code_bound());
  if (summary.verdict == CardVerdict::bandwidth_bound) findings.push_back(adviser.bandwidth_bound());
  if (summary.verdict == CardVerdict::imbalanced) findings.push_back(adviser.imbalanced());
  if (summary.verdict == CardVerdict::dirty_cards) findings.push_back(adviser.dirty_cards());
  if (summary.busy_ns && *summary.typical.scan_ns > *summary.busy_ns * 3 / 2 + 1'000'000)
    findings.push_back(adviser.starved());
  return findings;
}

}  // namespace jvmscope::view
