// The figures of Sun's PrintGCStats script, by its names and formulas. docs/coming-from.md says where they differ.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>

#include "userspace/base/ids.hpp"
#include "userspace/records/record.pb.h"

namespace jvmscope::analysis {

class PrintGcStats {
 public:
  enum Row : size_t {
    gen0,
    gen0t,
    gen1i,
    gen1t,
    cmsIM,
    cmsRM,
    GC,
    gen0usr,
    gen0sys,
    cmsCM,
    cmsCP,
    cmsCS,
    cmsCR,
    alloc,
    promo,
    used0,
    used1,
    used,
    commit0,
    commit1,
    commit,
    safept,
    apptime,
    first_step,
    row_count = first_step + 14
  };
  static std::string_view name(Row row);
  static bool is_size(Row row) { return row >= alloc && row <= commit; }
  static std::optional<Row> row_named(std::string_view name);

  /// Seconds or megabytes.
  struct Moments {
    int64_t count = 0;
    double total = 0;
    double max = 0;
    double squares = 0;  // Of the distances from the mean.

    void add(double value);
    double mean() const { return count == 0 ? 0 : total / static_cast<double>(count); }
    double deviation() const;
  };

  struct Table {
    std::array<Moments, row_count> rows{};
    std::optional<double> first_stamp;
    double last_stamp = 0;
  };

  struct Sample {
    Row row;
    double value;
    double stamp;  // Seconds, or for a log without stamps the number of the record.
    int64_t line;
  };

  struct Interval {
    int64_t number;
    double stamp;
    int64_t line;
    const Table& table;
  };

  std::function<void(const Sample&)> on_sample;
  std::function<void(const Interval&)> on_interval;
  std::optional<Duration> interval;

  void add(const records::Record& record);
  const Table& table() const { return whole_; }

 private:
  void start_event(const records::Record& record, int64_t length_ns, int64_t line);
  void add_collection(const records::Collection& collection);
  void add_sizes(const records::Collection& collection);
  void add_concurrent(const records::ConcurrentPhase& phase);
  void add_time(Row row, int64_t nanoseconds) { add_sample(row, static_cast<double>(nanoseconds) / 1e9); }
  void add_size(Row row, int64_t bytes) { add_sample(row, static_cast<double>(bytes) / (1 << 20)); }
  void add_sample(Row row, double value);

  Table whole_;
  Table part_;
  int64_t intervals_ = 0;
  records::Process::Clock clock_ = records::Process::UNIX;
  std::string collector_;
  double stamp_ = 0;
  int64_t line_ = 0;

  // Runs are laid end to end.
  double run_offset_ = 0;
  std::optional<int64_t> run_start_ns_;
  std::optional<int64_t> young_after_;
  std::optional<int64_t> heap_after_;
};

}  // namespace jvmscope::analysis
