#include "userspace/view/pause_waterfall.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "userspace/view/units.hpp"
#include "userspace/view/verdict_text.hpp"

namespace jvmscope::view {
namespace {

using analysis::PauseAccount;
using records::Stretch;
using Lines = std::vector<std::string>;

constexpr int cells = 60;
constexpr size_t most_details = 3;
constexpr size_t most_frames = 12;

struct Mark {
  char symbol;
  const char* meaning;
};

// In the order of Stretch::Activity.
constexpr std::array<Mark, Stretch::Activity_ARRAYSIZE> marks{{
    {'.', "idle"},
    {'#', "running"},
    {'z', "napping"},
    {'q', "waiting for a CPU"},
    {'T', "throttled"},
    {'S', "stolen"},
    {'B', "blocked"},
    {'F', "faulting"},
    {'R', "reclaiming"},
}};

std::string row(std::string_view label, std::string_view bar, std::string_view note) {
  constexpr size_t width = 30;
  std::string line = fmt::format("{0:{1}.{1}} {2:{3}} {4}", label, width, bar, cells, note);
  // What tells the threads of a pool apart comes last in their names.
  if (label.size() > width) line += fmt::format(" ({})", label.substr(std::min(label.find_first_not_of(' '), width)));
  return line.erase(line.find_last_not_of(' ') + 1);
}

double position(int64_t ns, const records::Pause& pause) {
  return std::clamp(static_cast<double>(ns) * cells / static_cast<double>(pause.total_ns()), 0.0, double{cells});
}

/// Each cell shows what the thread did for most of it.
std::string draw_lane(const records::PauseThread& thread, const records::Pause& pause, std::string_view note) {
  std::array<std::array<double, marks.size()>, cells> weights{};
  int64_t time_ns = thread.start_ns();
  int64_t running_ns = 0;
  for (const Stretch& stretch : thread.stretches()) {
    const double from = position(time_ns, pause);
    const double to = position(time_ns += stretch.ns(), pause);
    if (stretch.activity() == Stretch::RUNNING) running_ns += stretch.ns();
    if (!Stretch::Activity_IsValid(stretch.activity())) continue;
    for (int cell = static_cast<int>(from); cell < to; ++cell) {
      weights[cell][stretch.activity()] += std::min<double>(to, cell + 1) - std::max<double>(from, cell);
    }
  }
  std::string bar;
  for (const auto& weight : weights) {
    const auto* most = std::ranges::max_element(weight);
    bar += *most > 0 ? marks[most - weight.begin()].symbol : ' ';
  }
  return row(thread.identity().name(), bar, fmt::format("ran {}{}", format_duration(running_ns), note));
}

std::string draw_bar(int64_t start_ns, int64_t ns, const records::Pause& pause) {
  const int from = std::min(static_cast<int>(position(start_ns, pause)), cells - 1);
  return std::string(from, ' ').append(std::max(static_cast<int>(position(start_ns + ns, pause)) - from, 1), '=');
}

void draw_lanes(const records::Pause& pause, Lines& lines) {
  lines.push_back(row("", fmt::format("0{:>{}}", format_duration(pause.total_ns()), cells - 1), ""));
  if (pause.has_reach_ns())
    lines.push_back(
        row("reaching the safepoint", draw_bar(0, pause.reach_ns(), pause), format_duration(pause.reach_ns())));
  for (const records::Phase& phase : pause.phases()) {
    // Most phases of most pauses have nothing to do.
    if (!phase.has_start_ns() || phase.total_ns() * 100 < pause.total_ns()) continue;
    lines.push_back(row(std::string(std::clamp(phase.depth(), 0, 8), ' ') + phase.name(),
                        draw_bar(phase.start_ns(), phase.total_ns(), pause), format_duration(phase.total_ns())));
  }
  if (pause.has_straggler()) lines.push_back(draw_lane(pause.straggler().thread(), pause, ", the last to arrive"));
  for (const bool workers : {false, true}) {
    for (const records::PauseThread& thread : pause.threads()) {
      if ((thread.identity().kind() == records::GC) == workers) lines.push_back(draw_lane(thread, pause, ""));
    }
  }

  std::string legend;
  for (const Mark& mark : marks) {
    const auto has_mark = [&](const records::PauseThread& thread) {
      return std::ranges::any_of(thread.stretches(),
                                 [&](const Stretch& stretch) { return stretch.activity() == &mark - marks.data(); });
    };
    if (has_mark(pause.straggler().thread()) || std::ranges::any_of(pause.threads(), has_mark)) {
      legend += fmt::format("{} {}  ", mark.symbol, mark.meaning);
    }
  }
  lines.push_back(row("", legend, ""));
}

void describe_account(const PauseAccount& account, Lines& lines) {
  for (size_t part = 0; part < part_names.size(); ++part) {
    const int64_t total_ns = account.total(static_cast<PauseAccount::Part>(part));
    if (total_ns == 0) continue;
    std::vector<std::string> uses;
    for (size_t use = 0; use < use_names.size(); ++use) {
      const int64_t ns = account.ns[part][use];
      const bool estimated =
          use == PauseAccount::faulting && account.estimated_fault_ns > 0 && part != PauseAccount::reach;
      if (ns * 100 >= total_ns)
        uses.push_back(fmt::format("{} {}{}", use_names[use], estimated ? "about " : "", format_duration(ns)));
    }
    lines.push_back(fmt::format("{:8} {:>9}  {}", part_names[part], format_duration(total_ns), fmt::join(uses, ", ")));
  }
  if (account.efficiency && account.workers > 1) {
    lines.push_back(fmt::format("{} workers: {:.0f}% efficient, and the busiest ran {:.2f} times as long as their mean",
                                account.workers, *account.efficiency * 100, *account.imbalance));
  }
}

void describe_details(const records::Pause& pause, const PauseAccount& account, Lines& lines) {
  for (const records::Phase& phase : pause.phases()) {
    if (phase.worker_ns().empty() || phase.total_ns() * 20 < pause.total_ns()) continue;
    const int64_t mean_ns =
        std::accumulate(phase.worker_ns().begin(), phase.worker_ns().end(), int64_t{0}) / phase.worker_ns_size();
    lines.push_back(fmt::format("{}, by worker: least {}, mean {}, most {}", phase.name(),
                                format_duration(std::ranges::min(phase.worker_ns())), format_duration(mean_ns),
                                format_duration(phase.total_ns())));
  }
  const auto add_stack = [&](const auto& frames) {
    for (int i = 0; i < std::min<int>(frames.size(), most_frames); ++i) lines.push_back("    " + frames[i]);
  };
  auto holders = longest_first(account.holder_ns);
  holders.resize(std::min(holders.size(), most_details));
  for (const auto& [index, ns] : holders) {
    const records::CpuHolder& holder = pause.holders(static_cast<int>(index));
    lines.push_back(fmt::format("{} ({}), thread \"{}\", had a CPU for {}", holder.process(), pid_text(holder),
                                holder.thread(), format_duration(ns)));
  }
  auto blocks = longest_first(account.block_ns);
  blocks.resize(std::min(blocks.size(), most_details));
  for (const auto& [index, ns] : blocks) {
    const records::Block& block = pause.blocks(static_cast<int>(index));
    lines.push_back(
        fmt::format("blocked for {}{} in:", format_duration(ns), block.file().empty() ? "" : " on " + block.file()));
    add_stack(block.kernel_stack());
  }
  if (pause.straggler().stack().empty()) return;
  lines.push_back(fmt::format("\"{}\" was sampled {} times while the others waited, most often in:",
                              pause.straggler().thread().identity().name(), pause.straggler().samples()));
  add_stack(pause.straggler().stack());
}

}  // namespace

std::string_view activity_name(Stretch::Activity activity) {
  return Stretch::Activity_IsValid(activity) ? marks.at(activity).meaning : "unknown";
}

std::string stretch_detail(const Stretch& stretch, const records::Pause& pause) {
  const auto is_among = [&](int count) {
    return stretch.has_detail() && stretch.detail() < static_cast<uint32_t>(count);
  };
  if (stretch.activity() == Stretch::RUNQUEUE && is_among(pause.holders_size())) {
    const records::CpuHolder& holder = pause.holders(static_cast<int>(stretch.detail()));
    return fmt::format("behind {}, thread \"{}\"", holder.process(), holder.thread());
  }
  if (stretch.activity() < Stretch::BLOCKED || !is_among(pause.blocks_size())) return "";
  const records::Block& block = pause.blocks(static_cast<int>(stretch.detail()));
  if (!block.file().empty()) return "on " + block.file();
  return block.kernel_stack().empty() ? "" : "in " + block.kernel_stack(0);
}

Lines describe_pause(const records::Pause& pause, const PauseAccount& account) {
  Lines lines;
  describe_account(account, lines);
  describe_details(pause, account, lines);
  return lines;
}

Lines draw_pause(const records::Pause& pause, const PauseAccount& account) {
  Lines lines;
  draw_lanes(pause, lines);
  std::ranges::move(describe_pause(pause, account), std::back_inserter(lines));
  return lines;
}

}  // namespace jvmscope::view
