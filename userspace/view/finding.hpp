// Something that a view found wrong: what, how it knows, and what to do.
#pragma once

#include <string>
#include <vector>

#include "userspace/view/table.hpp"

namespace jvmscope::view {

struct Finding {
  std::string id;  // For scripts. The wording of the rest may change.
  std::string message;
  std::string evidence;
  std::string advice;
};

Table finding_table(std::vector<Finding> findings);

}  // namespace jvmscope::view
