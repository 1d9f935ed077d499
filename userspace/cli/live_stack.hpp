// The stack of one thread, for the page that Enter opens in `top`.
#pragma once

#include "userspace/render/top_screen.hpp"

namespace jvmscope::cli {

/// It attaches to a JVM when it is first asked about it, so it costs nothing until then.
render::TopScreen::StackReader live_stack_reader();

}  // namespace jvmscope::cli
