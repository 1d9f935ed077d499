// A profile by method, and as a tree of calls.
#pragma once

#include "userspace/analysis/profile.hpp"

namespace jvmscope::analysis {

struct MethodTotal {
  std::string name;
  int64_t self = 0;
  int64_t total = 0;  // A recursive method counts once in each stack.
  int64_t self_count = 0;
};

/// The heaviest first, by their own weight. The class at the top of a stack is no method, and is passed over.
/// In a profile with waits, a sample is the own weight of its first Java method.
std::vector<MethodTotal> method_totals(const Profile& profile);

struct CallNode {
  std::string name;
  int indent;  // Grows only where the tree forks, so that a deep stack stays on the screen.
  bool starts_branch;
  int64_t self;
  int64_t total;
};

/// In the order in which they are printed. Calls that weigh less than `least` are left out.
std::vector<CallNode> call_tree(const Profile& profile, bool by_thread, int64_t least);

}  // namespace jvmscope::analysis
