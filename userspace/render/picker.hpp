// Lets the user choose a row of a table, on the full screen.
#pragma once

#include <optional>

#include "userspace/view/table.hpp"

namespace jvmscope::render {

/// Nothing if they quit instead.
std::optional<size_t> pick_row(const view::Table& table);

}  // namespace jvmscope::render
