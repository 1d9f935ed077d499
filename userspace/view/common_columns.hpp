// The columns and cells that several views share.
#pragma once

#include <array>

#include "userspace/records/process.pb.h"
#include "userspace/records/state_times.hpp"
#include "userspace/view/table.hpp"

namespace jvmscope::view {

/// In the order of records::Microstate.
extern const std::array<Column, records::Microstate_ARRAYSIZE> state_columns;

/// Appends the ten microstates, each as a share of their sum. `times_of` gives a row's StateTimes.
template <class Row, class TimesOf>
void add_state_fields(Fields<Row>& fields, TimesOf times_of) {
  for (size_t state = 0; state < state_columns.size(); ++state) {
    fields.push_back({state_columns[state], [=](const Row& row) {
                        const records::StateTimes& times = times_of(row);
                        return Share{times[state], times.total()};
                      }});
  }
}

/// "user", "runqueue" and so on.
std::string_view state_name(records::Microstate state);

/// "java", "gc" and so on.
std::string kind_name(records::ThreadKind kind);

/// Unknown for a source without time stamps.
Cell time_cell(int64_t time_ns, const records::Process& process);

inline Cell pid_cell(int32_t pid) {
  return cell_if<int64_t>(pid != 0, pid);
}

}  // namespace jvmscope::view
