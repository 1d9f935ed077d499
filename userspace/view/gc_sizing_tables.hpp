// The answers to `gc`'s questions about sizing, and the verdicts of its gates. Their rows point into the arguments.
#pragma once

#include "userspace/analysis/gc_sizing.hpp"
#include "userspace/view/table.hpp"

namespace jvmscope::view {

std::vector<Table> sizing_tables(const analysis::Sizing& sizing);

/// The verdicts, and after them the offenders of each.
std::vector<Table> gate_tables(const std::vector<analysis::GateVerdict>& verdicts);

/// "--max-pause 200.0 ms is exceeded: ...", in one line.
std::string describe_excess(const analysis::GateVerdict& verdict);

}  // namespace jvmscope::view
