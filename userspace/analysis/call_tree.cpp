#include "userspace/analysis/call_tree.hpp"

#include <algorithm>

#include "userspace/records/frames.hpp"

namespace jvmscope::analysis {
namespace {

using records::Frame;

/// The rows that share the path to a node, and how long that is.
struct Branch {
  std::string_view name;
  std::vector<const Profile::Row*> rows;
  int64_t total = 0;
  size_t depth = 0;
  int indent = 0;
  bool forks = false;
};

/// The frame whose own weight a sample is.
std::optional<uint32_t> own_frame(const Profile& profile, const std::vector<uint32_t>& stack) {
  const auto first = [&](const auto& fits) {
    const auto found = std::ranges::find_if(stack, [&](uint32_t frame) { return fits(profile.frames[frame]); });
    return found == stack.end() ? std::nullopt : std::optional(*found);
  };
  // Every wait ends in the same few functions of the kernel and the C library.
  if (profile.event == "offcpu" || profile.event == "wall") {
    if (const auto method = first(records::is_java)) return method;
    if (const auto function = first([](const Frame& frame) { return frame.kind() != Frame::KERNEL; })) return function;
  }
  return first([](const Frame& frame) { return frame.kind() != Frame::CLASS; });
}

}  // namespace

std::vector<MethodTotal> method_totals(const Profile& profile) {
  std::vector<MethodTotal> methods;
  std::unordered_map<std::string_view, size_t> by_name;
  std::vector<size_t> method_of;
  for (const Frame& frame : profile.frames) {
    const auto [known, is_new] = by_name.try_emplace(frame.name(), methods.size());
    if (is_new) methods.push_back({frame.name()});
    method_of.push_back(known->second);
  }

  std::vector<const Profile::Row*> last_seen_in(methods.size());
  for (const Profile::Row& row : profile.rows) {
    const std::vector<uint32_t>& stack = profile.stacks[row.stack];
    for (const uint32_t frame : stack) {
      if (profile.frames[frame].kind() == Frame::CLASS) continue;
      if (std::exchange(last_seen_in[method_of[frame]], &row) != &row) methods[method_of[frame]].total += row.weight;
    }
    if (const auto own = own_frame(profile, stack)) {
      methods[method_of[*own]].self += row.weight;
      methods[method_of[*own]].self_count += row.count;
    }
  }
  std::erase_if(methods, [](const MethodTotal& method) { return method.total == 0; });
  std::ranges::sort(methods, {}, [](const MethodTotal& method) {
    return std::tuple(-method.self, -method.total, std::string_view(method.name));
  });
  return methods;
}

// Only the branches that are shown are ever split, so the cost does not grow with the long tail.
std::vector<CallNode> call_tree(const Profile& profile, bool by_thread, int64_t least) {
  const auto name_at = [&](const Profile::Row& row, size_t depth) -> const std::string* {
    if (by_thread && depth-- == 0) return &profile.threads[row.thread].name();
    const std::vector<uint32_t>& stack = profile.stacks[row.stack];
    return depth < stack.size() ? &profile.frames[stack[stack.size() - 1 - depth]].name() : nullptr;
  };

  std::vector<CallNode> nodes;
  std::vector<Branch> pending(1);
  for (const Profile::Row& row : profile.rows) pending.front().rows.push_back(&row);
  while (!pending.empty()) {
    const Branch branch = std::move(pending.back());
    pending.pop_back();
    int64_t self = 0;
    std::map<std::string_view, Branch> callees;
    for (const Profile::Row* row : branch.rows) {
      const std::string* name = name_at(*row, branch.depth);
      (name != nullptr ? callees[*name].total : self) += row->weight;
      if (name != nullptr) callees[*name].rows.push_back(row);
    }
    if (branch.depth > 0) nodes.push_back({std::string(branch.name), branch.indent, branch.forks, self, branch.total});

    std::erase_if(callees, [&](const auto& entry) { return entry.second.total < least; });
    const bool forks = callees.size() > 1 || branch.depth == 0;
    const auto first = std::ssize(pending);
    for (auto& [name, callee] : callees) {
      pending.push_back({name, std::move(callee.rows), callee.total, branch.depth + 1,
                         branch.indent + (forks && branch.depth > 0 ? 1 : 0), forks});
    }
    std::ranges::sort(pending.begin() + first, pending.end(), {},
                      [](const Branch& one) { return std::pair(one.total, one.name); });
  }
  return nodes;
}

}  // namespace jvmscope::analysis
