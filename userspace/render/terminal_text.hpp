// Text on a terminal. Names come from the target, and must not be able to move the cursor or reorder a line.
#pragma once

#include <string>
#include <string_view>

namespace jvmscope::render {

/// Control characters and directional overrides are spelled out as in Java source, such as "\u001b".
std::string printable(std::string_view utf8);

/// The cells that printable text takes.
int display_width(std::string_view utf8);

/// As much of printable text as fits in `width` cells.
std::string_view clip_to_width(std::string_view utf8, int width);

/// False under NO_COLOR.
bool colour_is_wanted();

}  // namespace jvmscope::render
