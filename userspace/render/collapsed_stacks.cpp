#include <algorithm>

#include "userspace/render/profile_formats.hpp"
#include "userspace/render/terminal_text.hpp"

namespace jvmscope::render {
namespace {

using records::Frame;
using view::Profile;

std::string without_separators(std::string_view name) {
  std::string text = printable(name);
  std::ranges::replace(text, ';', '|');
  return text;
}

std::string_view suffix_of(Frame::Kind kind, bool annotate) {
  switch (kind) {
    case Frame::KERNEL:
      return "_[k]";
    case Frame::INTERPRETED:
      return annotate ? "_[0]" : "";
    case Frame::C1:
      return annotate ? "_[1]" : "";
    case Frame::INLINED:
      return annotate ? "_[i]" : "";
    case Frame::C2:
    case Frame::NATIVE_METHOD:
      return annotate ? "_[j]" : "";
    default:
      return "";
  }
}

std::string spell(const Frame& frame, const CollapsedStyle& style) {
  std::string name = without_separators(frame.name());
  const size_t method = name.rfind('.');
  if (frame.kind() <= Frame::NATIVE_METHOD && method != std::string::npos && method > 0) {
    if (style.simple) {
      name.erase(0, name.rfind('.', method - 1) + 1);
    } else if (!style.dotted) {
      std::replace(name.begin(), name.begin() + static_cast<ptrdiff_t>(method), '.', '/');
    }
    if (style.lines && frame.line() != 0) name += fmt::format(":{}{}", frame.approximate() ? "~" : "", frame.line());
  }
  return name.append(suffix_of(frame.kind(), style.annotate));
}

}  // namespace

std::string collapsed_stacks(const Profile& profile, const CollapsedStyle& style) {
  std::vector<std::string> names;
  names.reserve(profile.frames.size());
  for (const Frame& frame : profile.frames) names.push_back(spell(frame, style));

  // Where samples differ in weight, their number would mislead.
  const bool by_count = !style.total && profile.event != "wall" && (profile.interval != 0 || profile.counts_objects);
  std::map<std::string, int64_t> lines;
  for (const Profile::Row& row : profile.rows) {
    const records::ThreadIdentity& thread = profile.threads[row.thread];
    std::string line =
        style.threads ? fmt::format("[{} tid={}];", without_separators(thread.name()), thread.tid()) : "";
    const std::vector<uint32_t>& stack = profile.stacks[row.stack];
    for (size_t i = stack.size(); i-- > 0;) line.append(names[stack[i]]).push_back(';');
    if (line.empty()) continue;
    line.pop_back();
    lines[std::move(line)] += by_count ? row.count : row.weight;
  }

  const int64_t unit = !style.total && profile.event == "wall" ? std::max<int64_t>(profile.interval, 1) : 1;
  std::string text;
  for (const auto& [line, weight] : lines) {
    if (const int64_t value = (weight + unit / 2) / unit) text += fmt::format("{} {}\n", line, value);
  }
  return text;
}

}  // namespace jvmscope::render
