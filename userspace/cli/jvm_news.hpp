// Says on stderr when a JVM is first seen and when it exits, for the commands that print no view.
#pragma once

#include <set>

#include "userspace/records/source.hpp"

namespace jvmscope::cli {

class JvmNews {
 public:
  /// `verb` is what is done to a JVM, such as "recording".
  explicit JvmNews(std::string verb) : verb_(std::move(verb)) {}

  void add(const records::Record& record);

 private:
  std::string verb_;
  std::set<records::ProcessKey> jvms_;
};

}  // namespace jvmscope::cli
