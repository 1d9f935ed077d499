#include <algorithm>
#include <cmath>

#include "userspace/view/gc_summary.hpp"
#include "userspace/view/phrases.hpp"

namespace jvmscope::view {
namespace {

using analysis::Series;

constexpr size_t chart_width = 64;  // With its scale, a chart fits 80 columns.

struct ChartLine {
  std::string scale;
  std::string marks;
};

Fields<ChartLine> chart_fields(std::string_view legend) {
  return {{{"", " ", "", 9}, [](const ChartLine& line) { return line.scale; }},
          {{"", legend, "", 0, Column::Place::left}, [](const ChartLine& line) { return line.marks; }}};
}

struct Chart {
  int height;
  int64_t Series::Slot::* solid;  // What the bar shows. A shade goes on from there to the slot's high.
  std::string (*format)(int64_t);

  std::vector<ChartLine> draw(const Series& series, const analysis::GcRun& run) const {
    static constexpr std::array eighths{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const std::vector<Series::Slot> slots = series.resample(run.length, chart_width);
    const int64_t top = std::max<int64_t>(std::ranges::max(slots, {}, &Series::Slot::high).high, 1);
    std::vector<ChartLine> lines;
    for (int row = height - 1; row >= 0; --row) {
      ChartLine line{row == height - 1 ? format(top) : row == height / 2 - 1 ? format(top / 2) : "", "│"};
      const auto filled = [&](int64_t value) {
        const double rows = static_cast<double>(value) / static_cast<double>(top) * height;
        return static_cast<size_t>(std::clamp(std::ceil((rows - row) * 8), 0.0, 8.0));
      };
      for (const Series::Slot& slot : slots) {
        const size_t bar = slot.empty() ? 0 : filled(slot.*solid);
        line.marks += bar == 0 && !slot.empty() && filled(slot.high) >= 4 ? "░" : eighths.at(bar);
      }
      lines.push_back(std::move(line));
    }
    const std::string from = run.elapsed() ? time_text(run.clock_time({})) : "first";
    const std::string to = run.elapsed() ? time_text(run.clock_time(run.length)) : "last";
    lines.push_back({"", fmt::format(" {}{:>{}}", from, to, chart_width - from.size())});
    return lines;
  }
};

}  // namespace

std::vector<Table> gc_charts(const analysis::GcRun& run) {
  static const auto heap_fields = chart_fields("█ after collections  ░ before");
  static const auto pause_fields = chart_fields("█ the longest");
  constexpr int64_t fewest_pauses = 5;
  std::vector<Table> charts;
  if (run.heap.heap.count() >= 2 * fewest_pauses) {
    charts.push_back(titled("Heap in use", "chart", Layout::rows, heap_fields,
                            Chart{8, &Series::Slot::low, format_bytes}.draw(run.heap.heap, run)));
  }
  if (run.longest_pauses.count() >= fewest_pauses) {
    charts.push_back(titled("GC pauses", "chart", Layout::rows, pause_fields,
                            Chart{4, &Series::Slot::high, format_duration}.draw(run.longest_pauses, run)));
  }
  return charts;
}

}  // namespace jvmscope::view
