// The three costs of one young pause: sweeping the card table, following what dirty cards lead to, and the rest, which
// is mostly copying survivors.
#pragma once

#include <optional>
#include <vector>

#include "userspace/records/record.pb.h"

namespace jvmscope::analysis {

using ScanMethod = records::CardScan::Method;

/// A scan is timed as a whole, so its two parts are estimates, except in G1.
struct ScanCosts {
  enum class Basis {
    timed,     // G1 has no sweep, and times the rest itself.
    clean,     // So few cards were dirty that nearly all of it is the sweep.
    compared,  // With pauses of the same JVM in which that was so.
    modelled,  // From the usual cost of a dirty card beside a clean one.
  };
  Basis basis;
  int64_t sweep_ns;
  int64_t dirty_ns;
};

struct CardCount {
  int64_t dirty = 0;

  /// Cards that the collector itself has left dirty. They grow with the table, so their cost counts as the sweep's.
  int64_t stale = 0;
};

/// `clean_ns_per_card` is what clean tables have cost this JVM, if it has had any.
ScanCosts split_scan(ScanMethod method, int64_t scan_ns, int64_t table_bytes, CardCount count,
                     std::optional<double> clean_ns_per_card);

struct CardPause {
  int32_t pid = 0;
  int64_t time_ns = 0;
  int64_t gc_ns = 0;
  ScanMethod method = records::CardScan::UNKNOWN_METHOD;
  int32_t card_bytes = 0;
  std::optional<int64_t> table_bytes;
  std::optional<CardCount> count;
  std::optional<double> counted_at;

  std::optional<int64_t> scan_ns;
  std::optional<int64_t> merge_ns;  // G1: the part of that in which it gathered the cards to scan.
  std::vector<int64_t> worker_ns;
  std::vector<int64_t> running_ns;  // Each worker's time on a CPU.

  std::optional<ScanCosts> costs;  // For CardStatistics to fill in.

  std::optional<int64_t> copy_ns() const { return scan_ns ? std::optional(gc_ns - *scan_ns) : std::nullopt; }
};

/// For how long any worker was at it.
int64_t time_scanning(const records::CardScan& scan);

/// Nothing unless the record is a young pause whose cards were watched, or one of G1's with its phases.
std::optional<CardPause> card_pause_of(const records::Record& record);

}  // namespace jvmscope::analysis
