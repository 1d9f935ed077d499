// The nested parts of a pause's JSON: its threads, phases, straggler and account.
#pragma once

#include "userspace/view/pause_tables.hpp"

namespace jvmscope::view {

void add_detail_fields(Fields<GcEvent>& fields);

}  // namespace jvmscope::view
