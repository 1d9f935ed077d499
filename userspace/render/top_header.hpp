// The lines above the threads in the full-screen `top`: the JVM, its heap and its recent pauses.
#pragma once

#include "userspace/render/terminal.hpp"
#include "userspace/view/top_board.hpp"

namespace jvmscope::render {

inline constexpr int top_header_height = 4;

void draw_top_header(Terminal& terminal, const view::TopBoard& board);

}  // namespace jvmscope::render
