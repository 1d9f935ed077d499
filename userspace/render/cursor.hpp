// The selected row of a list, and how far the list is scrolled.
#pragma once

#include <algorithm>

#include "userspace/render/terminal.hpp"

namespace jvmscope::render {

struct Cursor {
  int row = 0;
  int top = 0;

  /// Returns false for a key that does not move it.
  bool move(char32_t key, int page) {
    switch (key) {
      case key_up:
        --row;
        return true;
      case key_down:
        ++row;
        return true;
      case key_page_up:
        row -= page;
        return true;
      case key_page_down:
        row += page;
        return true;
      case key_home:
        row = 0;
        return true;
      case key_end:
        row = 1 << 30;
        return true;
      default:
        return false;
    }
  }

  /// Keeps it on one of `count` rows, and among the `page` that are visible.
  void fit(size_t count, int page) {
    const int rows = static_cast<int>(count);
    page = std::max(page, 1);
    row = std::clamp(row, 0, std::max(rows - 1, 0));
    top = std::max(std::min(std::clamp(top, row - page + 1, row), rows - page), 0);
  }
};

}  // namespace jvmscope::render
