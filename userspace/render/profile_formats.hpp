// A profile in the formats of other tools.
#pragma once

#include "userspace/view/profile_tables.hpp"

namespace jvmscope::render {

/// As async-profiler's options of the same names.
struct CollapsedStyle {
  bool threads = false;
  bool total = false;
  bool annotate = false;
  bool dotted = false;
  bool simple = false;
  bool lines = false;
};

/// A line for each stack: its frames from the root, joined by semicolons, and its weight.
std::string collapsed_stacks(const view::Profile& profile, const CollapsedStyle& style);

/// pprof's protobuf, not compressed. Each sample is labelled with its thread.
std::string pprof(const view::Profile& profile);

}  // namespace jvmscope::render
