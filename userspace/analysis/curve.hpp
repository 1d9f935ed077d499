// A gauge over time, for drawing. Where there are too many points, each slot of time keeps its lowest and its highest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace jvmscope::analysis {

class Curve {
 public:
  struct Point {
    int64_t time_ns;
    int64_t value;
  };

  /// Times never go back.
  void add(int64_t time_ns, int64_t value);

  /// Leaves at most that many points, and the first and the last.
  void shrink(size_t max_points);

  const std::vector<Point>& points() const { return points_; }

 private:
  std::vector<Point> points_;
};

}  // namespace jvmscope::analysis
