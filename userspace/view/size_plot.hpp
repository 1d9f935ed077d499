// Curves against the size of a working set, drawn in text on two logarithmic scales, with the caches marked.
#pragma once

#include "userspace/view/table.hpp"

namespace jvmscope::view {

struct SizePlot {
  struct Curve {
    std::string_view mark;  // One column wide.
    std::string name;
    std::vector<double> values{};  // One for each of `sizes`.
  };

  struct Boundary {
    std::string name;
    int64_t bytes;
  };

  std::string title;
  std::vector<int64_t> sizes;  // Ascending.
  std::vector<Curve> curves;   // Where they cross, the last is on top.
  std::vector<Boundary> boundaries;
  std::function<std::string(double)> format;
};

/// It needs two sizes at least, and fits 80 columns.
Table draw(const SizePlot& plot);

}  // namespace jvmscope::view
