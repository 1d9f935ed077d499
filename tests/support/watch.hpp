// A jvmscope view in JSON, watching a JVM while the test acts on it.
#pragma once

#include "tests/support/child.hpp"
#include "tests/support/json_lines.hpp"

namespace jvmscope::tests {

class Watch : public Child {
 public:
  /// Returns once it is capturing.
  Watch(const std::string& view, const Child& jvm, const Arguments& options = {});

  /// For `top`: the threads of an interval that begins after this call.
  std::vector<Json> next_interval();

  /// Presses Ctrl-C, and returns all that it printed. Any complaint or failure throws.
  std::string stop();
};

/// The first of the objects with this `name`. Throws if there is none.
Json named(const std::vector<Json>& objects, std::string_view name);

/// The sum of all its `states_ns`.
double total_ns(const Json& thread);

/// The part of that sum which some of the states make up.
double share_of(const Json& thread, const std::vector<std::string>& states);

}  // namespace jvmscope::tests
