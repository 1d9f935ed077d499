#include "userspace/render/top_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "userspace/render/text_printer.hpp"
#include "userspace/view/jvm_tables.hpp"
#include "userspace/view/pause_tables.hpp"

namespace jvmscope::render {
namespace {

using view::TopBoard;

constexpr int meter_start = 7;

int meter_width(const Terminal& terminal) {
  return std::clamp(terminal.width() - 66, 10, 40);
}

void draw_meter(Terminal& terminal, int row, std::string_view label, const std::string& content,
                const std::string& text) {
  terminal.draw(row, 0, label, Style::bold);
  terminal.draw(row, meter_start, "[");
  terminal.draw(row, meter_start + 1, content, Style::busy);
  terminal.draw(row, meter_start + 1 + meter_width(terminal), "] " + text);
}

void draw_heap(Terminal& terminal, int row, const analysis::Interval& interval) {
  const records::MemoryPool* heap = interval.pool(records::MemoryPool::HEAP);
  const int64_t limit = interval.gauges.heap_max_bytes();
  const int64_t width = meter_width(terminal);
  const bool known = heap != nullptr && limit > 0;
  const int64_t filled = known ? std::clamp<int64_t>((heap->used_bytes() * width + limit - 1) / limit, 0, width) : 0;
  const auto& allocated = interval.total.allocated_bytes;
  draw_meter(
      terminal, row, "Heap", std::string(filled, '|'),
      fmt::format(
          "{} of {}  allocating {}  CPU {}%  {} threads", known ? view::format_bytes(heap->used_bytes()) : "-",
          known ? view::format_bytes(limit) : "-",
          view::format_cell(allocated ? view::Cell(view::BytesIn{*allocated, interval.length_ns}) : view::Cell()),
          view::format_share({interval.total.states.cpu(), interval.length_ns}), interval.threads.size()));
}

// A bar for the longest pause of each interval, and then the latest pauses in words.
void draw_pauses(Terminal& terminal, int row, const TopBoard::Jvm& jvm) {
  constexpr std::array bars{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const size_t width = meter_width(terminal);
  const size_t count = std::min(width, jvm.longest_pauses_ns.size());
  const std::vector<int64_t> shown(jvm.longest_pauses_ns.end() - static_cast<ptrdiff_t>(count),
                                   jvm.longest_pauses_ns.end());
  const int64_t longest = shown.empty() ? 0 : std::ranges::max(shown);

  std::string strip(width - count, ' ');
  for (const int64_t ns : shown) strip += bars.at(ns <= 0 ? 0 : (ns * 8 + longest - 1) / longest);
  std::string text = longest > 0 ? "longest " + view::format_duration(longest) : "none";
  const char* separator = "  latest: ";
  for (const auto& record : jvm.pauses | std::views::reverse | std::views::take(6)) {
    const records::Pause& pause = record->pause();
    text += fmt::format("{}{} {}", std::exchange(separator, ", "),
                        pause.has_collection() ? pause.collection().name() : view::pause_title(pause),
                        view::format_duration(pause.total_ns()));
  }
  draw_meter(terminal, row, "Pauses", strip, jvm.process->jvm().tier() == records::Jvm::NO_PAUSES ? "-" : text);
}

}  // namespace

void draw_top_header(Terminal& terminal, const TopBoard& board) {
  const TopBoard::Jvm* jvm = board.jvm();
  if (jvm != nullptr)
    terminal.draw(0, 0, format_line(view::jvm_heading(jvm->pid, jvm->process->jvm()), 0), Style::bold);
  if (jvm == nullptr || !jvm->interval) {
    terminal.draw(1, 0, "Measuring the first interval...");
    return;
  }
  draw_heap(terminal, 1, *jvm->interval);
  draw_pauses(terminal, 2, *jvm);

  int column = 0;
  const auto note = [&](const std::string& text) { column = terminal.draw(3, column, text + "  ", Style::trouble); };
  if (board.is_frozen()) note("Paused: Z resumes.");
  if (!board.listing.filter.empty()) note(fmt::format("Filter: {}", board.listing.filter));
  if (board.losses() > 0) note(fmt::format("{} events lost, listed on exit.", board.losses()));
  note(jvm->process->jvm().limitation());
}

}  // namespace jvmscope::render
