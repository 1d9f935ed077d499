#include "userspace/view/size_plot.hpp"

#include <fmt/format.h>

#include "userspace/view/phrases.hpp"

namespace jvmscope::view {
namespace {

constexpr int width = 65;
constexpr int height = 13;

/// Where a value lies among `steps` places that run from `low` to `high`.
struct LogScale {
  double low;
  double high;
  int steps;

  double position(double value) const { return std::log(value / low) / std::log(high / low) * (steps - 1); }
  int place(double value) const { return std::clamp(static_cast<int>(std::lround(position(value))), 0, steps - 1); }
  double value(int place) const { return low * std::pow(high / low, static_cast<double>(place) / (steps - 1)); }
};

/// Leaves the text out if it would touch what is there.
void write_centred(std::string& line, int column, const std::string& text) {
  const size_t start = std::max<int64_t>(column - std::ssize(text) / 2, 0);
  if (line.empty() || line.size() < start) line = fmt::format("{:{}}{}", line, std::max<size_t>(start, 1), text);
}

std::string size_label(int64_t bytes) {
  std::string label = format_bytes(bytes);
  if (const size_t point = label.find(".0"); point != std::string::npos) label.erase(point, 2);
  return label;
}

}  // namespace

Table draw(const SizePlot& plot) {
  const LogScale across{static_cast<double>(plot.sizes.front()), static_cast<double>(plot.sizes.back()), width};
  LogScale up{INFINITY, 0, height};
  for (const SizePlot::Curve& curve : plot.curves) {
    up.low = std::min(up.low, std::ranges::min(curve.values));
    up.high = std::max(up.high, std::ranges::max(curve.values));
  }
  up.high = std::max(up.high, 2 * up.low);

  std::vector<std::vector<std::string_view>> grid(height, std::vector<std::string_view>(width, " "));
  std::string names;
  for (const auto& [name, bytes] : plot.boundaries) {
    if (bytes < plot.sizes.front() || bytes > plot.sizes.back()) continue;
    const int column = across.place(static_cast<double>(bytes));
    for (auto& row : grid) row[column] = "┊";
    write_centred(names, column + 1, fmt::format("{} {}", name, size_label(bytes)));
  }
  std::string legend;
  for (const SizePlot::Curve& curve : plot.curves) {
    legend += fmt::format("   {} {}", curve.mark, curve.name);
    // Each curve has its own column beside a size's, so that equal values do not hide each other.
    const int shift = static_cast<int>(&curve - plot.curves.data());
    for (size_t i = 0; i < plot.sizes.size(); ++i) {
      const int column =
          std::min(across.place(static_cast<double>(plot.sizes[i])), width - static_cast<int>(plot.curves.size()));
      grid[up.place(curve.values[i])][column + shift] = curve.mark;
    }
  }
  std::string labels;
  for (size_t i = 0; i < plot.sizes.size(); i += plot.sizes.size() > 9 ? 2 : 1)
    write_centred(labels, across.place(static_cast<double>(plot.sizes[i])) + 1, size_label(plot.sizes[i]));

  using Line = std::pair<std::string, std::string>;
  std::vector<Line> lines{{"", names}};
  for (int row = height - 1; row >= 0; --row)
    lines.emplace_back(row % 3 == 0 ? plot.format(up.value(row)) : "", fmt::format("│{}", fmt::join(grid[row], "")));
  lines.emplace_back("", labels);

  static const Fields<Line> fields{{{"", "chart", "", 0, Column::Place::below},
                                    [](const Line& line) { return fmt::format("{:>7} {}", line.first, line.second); }}};
  return titled(plot.title + legend, "chart", Layout::facts, fields, std::move(lines));
}

}  // namespace jvmscope::view
