// The tables of `alloc`. Each holds on to the allocations that it shows.
#pragma once

#include "userspace/analysis/allocations.hpp"
#include "userspace/view/finding.hpp"

namespace jvmscope::view {

using SharedAllocations = std::shared_ptr<const analysis::Allocations>;

Table allocation_summary(const SharedAllocations& allocations);

/// Text gives the array lengths and the heaviest stack under the largest few.
Table allocated_classes(const SharedAllocations& allocations, size_t limit);

Table allocating_threads(const SharedAllocations& allocations, size_t limit);

std::vector<Finding> allocation_findings(const analysis::Allocations& allocations);

std::vector<const Column*> allocated_class_columns();

/// "1,600,000". A fraction has up to three decimals.
std::string format_exactly(double number);

/// The innermost frames on one line, down to the first that is not the JDK's.
std::string abridge_stack(const std::vector<std::string>& frames);

}  // namespace jvmscope::view
