// The columns that --counters adds to a table. Which there are depends on what was counted.
#pragma once

#include <map>

#include "userspace/records/counts.hpp"
#include "userspace/view/table.hpp"

namespace jvmscope::view {

/// What a row has counted, and in how long.
struct Counted {
  const records::CountList& counts;
  int64_t ns;
};

/// They are made once for each set of counters, and last as long as the program.
const Fields<Counted>& counter_fields(const records::Counters& counters);

/// Those of the default counters, for help.
std::vector<const Column*> usual_counter_columns();

/// `fields` with the counters' own before the last `after` of them. `counted` gives a row's Counted.
template <class Row, class CountedOf>
const Fields<Row>& with_counters(const Fields<Row>& fields, size_t after, const records::Counters& counters,
                                 CountedOf counted) {
  static std::map<std::pair<const void*, const void*>, Fields<Row>> made;
  const Fields<Counted>& added = counter_fields(counters);
  const auto [entry, is_new] = made.try_emplace({&fields, &added}, fields);
  if (!is_new) return entry->second;
  for (const Field<Counted>& field : added) {
    entry->second.insert(entry->second.end() - after,
                         {field.column, [&field, counted](const Row& row) { return field.read(counted(row)); }});
  }
  return entry->second;
}

}  // namespace jvmscope::view
