// The tables that `gc` ends with. Their rows point into the arguments.
#pragma once

#include "userspace/analysis/gc_statistics.hpp"
#include "userspace/view/table.hpp"

namespace jvmscope::view {

/// The runs, the pauses and phases by kind, the longest stops, the worst windows and the ages: those that have rows.
std::vector<Table> gc_statistics_tables(const analysis::GcStatistics& statistics);

/// The heap and the pauses over the time of a run, for text only.
std::vector<Table> gc_charts(const analysis::GcRun& run);

Table stop_table(std::string title, std::string_view type, std::vector<analysis::LongStop> stops);

Table gc_summary(int32_t pid, const analysis::GcStatistics& statistics);

}  // namespace jvmscope::view
