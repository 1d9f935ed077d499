// What card scanning costs a JVM's typical young pause, what bounds it, and what that pause would be otherwise.
#pragma once

#include "userspace/analysis/card_pause.hpp"
#include "userspace/analysis/distribution.hpp"

namespace jvmscope::analysis {

enum class CardVerdict { not_significant, bandwidth_bound, code_bound, imbalanced, dirty_cards };

std::string_view name_of(CardVerdict verdict);

/// Its figures are medians.
struct CardSummary {
  int64_t pauses = 0;
  int64_t counted_pauses = 0;
  CardPause typical;  // Without the figures of single workers.
  int32_t workers = 0;

  /// What the scan would take if no worker had to wait for a CPU that the JVM may use.
  std::optional<int64_t> busy_ns;

  /// The slowest worker's time on a CPU, over the average.
  std::optional<double> imbalance;

  std::optional<records::SweepLimit> limit;

  /// Nothing if the scan was not timed, or could not be told apart.
  std::optional<CardVerdict> verdict;

  /// The table over the whole scan.
  std::optional<double> scan_bytes_per_s() const;

  /// The table over the sweep's part of `busy_ns`, which is what the limit can be held against.
  std::optional<double> sweep_bytes_per_s() const;

  /// The pause with `factor` times the old space in use, and as many dirty cards and survivors as now.
  std::optional<int64_t> pause_at(int factor) const;
  std::optional<int64_t> pause_at_limit() const;
};

/// Takes the records of one JVM. Its memory does not grow with the pauses.
class CardStatistics {
 public:
  /// Returns the pause if it is one that scanned cards. If its own were not counted, its costs go by the last count.
  std::optional<CardPause> add(const records::Record& record);

  CardSummary summary() const;

 private:
  class Median {
   public:
    void add(std::optional<int64_t> value) {
      if (value) values_.add(Duration(*value));
    }
    int64_t count() const { return values_.count(); }
    std::optional<int64_t> get() const {
      return count() > 0 ? std::optional(values_.percentile(50).count()) : std::nullopt;
    }

   private:
    Distribution values_;
  };

  std::optional<ScanCosts> costs_of(const CardPause& pause, std::optional<CardCount> count) const;

  CardPause last_;
  std::optional<CardCount> last_count_;
  std::vector<records::SweepLimit> limits_;
  Median gc_ns_;
  Median scan_ns_;
  Median merge_ns_;
  Median table_bytes_;
  Median workers_;
  Median slowest_running_ns_;
  Median total_running_ns_;
  Median imbalance_percent_;

  // A count from early in the time between two pauses misses most of what the pause found.
  Median late_dirty_cards_;
  Median all_dirty_cards_;
  Median stale_cards_;
  Median clean_ps_per_card_;
};

}  // namespace jvmscope::analysis
