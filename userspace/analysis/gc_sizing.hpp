// What a transaction costs the heap, and what the young collections would be at another load or another size.
//
// The model, with k the new load over the old and e the new eden over the old:
//   - The interval is the time to fill eden, so it changes by e / k.
//   - A pause is a fixed part and a part for the bytes copied. What survives in the young generation is work in flight,
//     which grows by k whatever the size. What is promoted is a share of all that was allocated, and grows by e.
//   - Every other pause comes k times as often.
#pragma once

#include "userspace/analysis/gc_gates.hpp"

namespace jvmscope::analysis {

struct SizingQuestion {
  std::optional<double> rate{};  // Transactions a second during the run.
  std::optional<double> target_rate{};
  std::optional<int64_t> young_bytes{};

  bool any() const { return rate || target_rate || young_bytes; }
};

struct PerTransaction {
  std::optional<double> allocated;
  std::optional<double> surviving;  // Their first collection.
  std::optional<double> promoted;
};

struct YoungSetting {
  std::optional<double> rate{};
  std::optional<int64_t> young_bytes{};  // As -Xmn counts it.
  Duration interval;
  Duration pause;  // The mean of the young ones.
  Duration longest_pause;
  double overhead;
};

/// The young sizes that are expected to meet the gates at the target rate. Either end may be open.
struct YoungRange {
  bool exists = false;
  std::optional<int64_t> smallest{};
  std::optional<int64_t> largest{};
};

struct Sizing {
  std::optional<PerTransaction> per_transaction;
  std::optional<YoungSetting> measured;
  std::optional<YoungSetting> expected;
  std::optional<YoungRange> meets_gates;
  std::optional<int64_t> old_bytes;  // What the heap needs beside the young generation.
};

Result<Sizing> size_heap(const SizingQuestion& question, const Gates& gates, const GcRun& run);

/// In bytes, as -Xmn counts them.
double young_size(const GcRun& run);

}  // namespace jvmscope::analysis
