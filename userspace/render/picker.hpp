// Lets the user choose a row of a table, on the full screen.
#pragma once

#include <optional>

#include "userspace/render/cursor.hpp"
#include "userspace/view/table.hpp"

namespace jvmscope::render {

/// Draws a line of headings at `top`, and under it as many of the other lines as `height` allows.
void draw_list(Terminal& terminal, int top, int height, const std::vector<std::string>& lines, Cursor& cursor);

/// Nothing if they quit instead.
std::optional<size_t> pick_row(const view::Table& table);

}  // namespace jvmscope::render
