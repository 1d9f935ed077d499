// Where a JVM's heap lies and its threads ran, and what is wrong with that.
#pragma once

#include "userspace/records/placement.pb.h"
#include "userspace/records/process.pb.h"
#include "userspace/view/finding.hpp"

namespace jvmscope::view {

/// One of the spaces, and one of the nodes.
std::vector<Table> placement_tables(int32_t pid, const records::Placement& placement);

std::vector<const Column*> placement_columns();

std::vector<Finding> placement_findings(const records::Placement& placement, const records::Process& process);

}  // namespace jvmscope::view
