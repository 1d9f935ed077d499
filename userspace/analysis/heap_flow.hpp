// What goes through the heap in one run: the bytes allocated and promoted, and what is left of them alive.
#pragma once

#include <optional>

#include "userspace/analysis/distribution.hpp"
#include "userspace/analysis/series.hpp"
#include "userspace/records/record.pb.h"

namespace jvmscope::analysis {

/// Bytes, and their rate from the first collection to the last. Before that, a JVM is busy starting.
struct Flow {
  std::optional<int64_t> bytes;
  int64_t untimed_bytes = 0;
  Duration time{};
  bool is_estimate = false;  // Memory was freed meanwhile, and the source does not say just how much.

  void add(int64_t more) {
    if (!bytes) bytes = 0;
    add_saturating(*bytes, more);
  }
  void merge(const Flow& other);
  std::optional<double> per_second() const;
};

/// The low-water marks of a quantity that only a collection of the old generation lowers for certain.
///
/// A concurrent cycle frees its garbage some time after marking ends, by sweeping or by mixed collections. So its mark
/// is the least that is seen from one end of marking to the next.
class Floor {
 public:
  void start_period();
  void observe(Duration time, int64_t value);

  /// A mark that needs no waiting, as after a full collection.
  void settle(Duration time, int64_t value);

  const Series& marks() const { return marks_; }

 private:
  bool in_period_ = false;
  std::optional<std::pair<int64_t, Duration>> lowest_;
  Series marks_;
};

/// Sums over the young collections that a full eden caused, which are those that sizing can predict.
struct YoungCycles {
  int64_t count = 0;
  double interval_ns = 0;
  double stop_ns = 0;
  Duration longest_stop{};

  int64_t sized = 0;  // Those that give the size of the young generation, which the next sums are over.
  double eden = 0;
  double young_before = 0;
  double young_committed = 0;
  double survived = 0;  // Left in the young generation.
  double promoted = 0;
  double first_time_survivors = 0;  // Of age 1. Without ages, or in an overflow, all that was copied.

  // For a straight line of the stop against the bytes copied.
  double sized_stop_ns = 0, stop_squared = 0, copied_squared = 0, copied_times_stop = 0;
};

struct TenuringStatistics {
  int64_t collections = 0;  // Young ones for which it is known whether the survivor space overflowed.
  int64_t overflows = 0;
  int64_t promoted_in_overflows = 0;

  int64_t thresholds = 0;  // Collections that give their tenuring threshold.
  int64_t threshold_sum = 0;
  int64_t lowered = 0;  // Those with it below its maximum.
  std::optional<int32_t> max_threshold;

  struct Age {
    double bytes = 0;
    // Of what had this age at one collection, and what then had the next age at the next.
    double candidates = 0;
    double survivors = 0;
  };
  int64_t tables = 0;
  std::vector<Age> ages;  // From age 1.
};

/// Changes of a tenth or more in the committed heap.
struct Resizing {
  int64_t grown = 0;
  int64_t grown_by_full = 0;
  int64_t shrunk = 0;
  int64_t smallest = INT64_MAX;
  int64_t largest = 0;
};

class HeapFlow {
 public:
  /// `time` is since the start of the run.
  void add(Duration time, const records::Pause& pause);
  void add(Duration time, const records::ConcurrentPhase& phase);
  void add(Duration time, const records::ProcessSample& sample);
  void set_collector(std::string_view collector);
  void finish();

  Flow allocated;
  Flow promoted;

  Series heap;  // In use, before and after each collection.
  Floor live;
  Floor classes;  // Metaspace, or the permanent generation.
  std::optional<int64_t> classes_bytes;
  bool has_permanent_generation = false;
  std::optional<int64_t> classes_loaded, classes_unloaded;

  std::optional<int64_t> max_bytes;
  std::optional<int64_t> committed;
  std::optional<int64_t> old_capacity;  // Where the old generation cannot take room from the young one.
  int64_t old_growth = 0;               // From the first collection that promoted to the last.
  int64_t most_humongous = 0;

  YoungCycles young;
  TenuringStatistics tenuring;
  Resizing resizing;

 private:
  struct Baseline {
    Duration time;
    int64_t heap;
    std::optional<int64_t> young;
  };

  void count_allocation(Duration time, const records::Occupancy& before, const records::Occupancy& after,
                        std::optional<int64_t> counted);
  int64_t count_promotion(const records::Collection& collection);
  void note_young_cycle(Duration time, const records::Pause& pause, int64_t promoted_bytes);
  void note_tenuring(const records::Collection& collection, int64_t promoted_bytes);
  void note_sizes(Duration time, const records::Occupancy& after, bool full);

  bool regional_ = false;  // G1, whose logs round the young generation to whole regions.
  std::optional<Baseline> baseline_;
  bool has_collected_ = false;
  int64_t freed_since_baseline_ = 0;
  int64_t last_promoted_ = 0;
  int64_t promotion_debt_ = 0;
  std::optional<int64_t> first_old_;
  std::optional<int64_t> resized_to_;
  int64_t survivor_capacity_ = 0;  // From a live capture's samples. A log gives it with each pause.
  std::optional<int64_t> promoted_before_marking_;
  int64_t promoted_before_cycle_ = 0;  // The cycle whose garbage is being freed.
  std::vector<int64_t> last_ages_;
  bool last_overflowed_ = false;
};

}  // namespace jvmscope::analysis
