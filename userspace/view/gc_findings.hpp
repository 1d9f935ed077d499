// What is wrong with a JVM's heap or collector: the evidence, and the flag to change. A healthy run gets no findings.
#pragma once

#include "userspace/analysis/gc_statistics.hpp"
#include "userspace/view/finding.hpp"

namespace jvmscope::view {

/// Each kind of finding once, from the latest run that has it. docs/reference/gc-findings.md gives the thresholds.
std::vector<Finding> gc_findings(const analysis::GcStatistics& statistics);

}  // namespace jvmscope::view
