// The layout of Sun's PrintGCStats script, column for column, for the scripts and habits that depend on it.
#pragma once

#include <string>

#include "userspace/analysis/print_gc_stats.hpp"

namespace jvmscope::view {

/// A row for each statistic that has samples, and if the log has time stamps, the rates and loads on `cpus` CPUs.
std::string print_gc_stats_table(const analysis::PrintGcStats::Table& table, int cpus);

std::string print_gc_stats_interval(const analysis::PrintGcStats::Interval& interval, int cpus);

/// "name:line:value"
std::string print_gc_stats_sample(const analysis::PrintGcStats::Sample& sample);

/// The first `columns` of: start time, value, end time, value. 0 means four for a time and two for a size.
std::string print_gc_stats_point(const analysis::PrintGcStats::Sample& sample, int columns);

}  // namespace jvmscope::view
