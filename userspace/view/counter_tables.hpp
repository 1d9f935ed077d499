// The tables of --counters that are not columns of another: what is counted, and the counts of pauses.
#pragma once

#include "userspace/analysis/counter_figures.hpp"
#include "userspace/view/table.hpp"

namespace jvmscope::view {

/// Each counter with its event, or with why it is unavailable.
Table counter_table(int32_t pid, const records::Counters& counters);

/// A line to go under a pause's own. JSON also has its phases and threads.
Table pause_counter_line(const records::Record& record, const records::Process& process, analysis::CountedPause parts);

/// By phase, by thread, and the memory controllers. Those that would be empty are left out.
std::vector<Table> pause_counter_tables(int32_t pid, const records::Counters& counters,
                                        const analysis::PauseCounterTotals& totals);

Table memory_traffic_line(const records::MemoryTraffic& traffic, int64_t ns);

}  // namespace jvmscope::view
