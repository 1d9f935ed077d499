// The tables of `gc`.
#pragma once

#include "userspace/records/record.pb.h"
#include "userspace/view/table.hpp"

namespace jvmscope::view {

std::vector<const Column*> pause_columns();

/// "Young (Allocation Failure)", or the operation if it is not a collection.
std::string pause_title(const records::Pause& pause);

/// One row, which points into the arguments. Among several JVMs, text says whose it is.
Table pause_table(const records::Record& record, const records::Process& process, bool among_several);

}  // namespace jvmscope::view
