// The verdict on card scanning in words, with advice that fits the collector and the JDK.
#pragma once

#include "userspace/analysis/card_statistics.hpp"
#include "userspace/view/finding.hpp"

namespace jvmscope::view {

std::vector<Finding> card_findings(const analysis::CardSummary& summary, const records::Process& process);

}  // namespace jvmscope::view
