// What `gc` prints once its source has ended: statistics, findings, sizing and gates, or the table of PrintGCStats.
// It has the options for those, and for GC logs.
#pragma once

#include <map>

#include "userspace/analysis/gc_sizing.hpp"
#include "userspace/analysis/print_gc_stats.hpp"
#include "userspace/cli/session.hpp"

namespace jvmscope::cli {

class GcReport {
 public:
  /// Adds its options, and its format.
  void declare(std::vector<Option>& options, OutputOptions& output);

  /// Checks how the options go together. PrintGCStats takes --interval for its own.
  Result<> prepare(const OutputOptions& options, SessionOptions& session);

  /// Whether a line for each pause belongs in the output. A finished log has too many to read, unless only
  /// some are `selected`.
  bool lists_pauses(const records::Jvm& jvm, bool selected) const {
    return !summary_only_ && !imitates_ &&
           (jvm.tier() != records::Jvm::LOG || !is_text_ || selected || pauses_asked_ || follow_);
  }

  /// The one kind of row that CSV holds.
  std::string_view csv_type() const { return summary_only_ ? "gc_summary" : "pause"; }

  void start(Output& output);
  void add(const records::Record& record);
  void add(const records::Loss& loss) { has_gaps_ |= loss.hides_pauses(); }

  /// Prints the report of each JVM, and returns the exit status.
  Result<int> finish(Output& output);

 private:
  Result<int> print(int32_t pid, const analysis::GcStatistics& statistics, Output& output) const;

  analysis::Gates gates_;
  analysis::SizingQuestion sizing_;
  bool summary_only_ = false;
  bool pauses_asked_ = false;
  bool follow_ = false;
  bool is_text_ = false;

  bool imitates_ = false;
  bool has_gaps_ = false;
  std::optional<size_t> cpus_;
  bool verbose_ = false;
  std::optional<analysis::PrintGcStats::Row> plot_;
  size_t plot_columns_ = 0;
  analysis::PrintGcStats print_gc_stats_;

  std::map<records::ProcessKey, analysis::GcStatistics> statistics_;
};

}  // namespace jvmscope::cli
