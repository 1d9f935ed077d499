// The JVMs that a source has described so far. It prints the heading of each, and every loss, which all views show.
#pragma once

#include <map>

#include "userspace/cli/output.hpp"
#include "userspace/records/source.hpp"

namespace jvmscope::cli {

class JvmRoster {
 public:
  /// Returns the description of the record's process, or null if that is not a JVM, or not one yet.
  const records::Process* add(const records::Record& record, Output& output);

  size_t size() const { return jvms_.size(); }

 private:
  std::map<records::ProcessKey, records::Process> jvms_;
};

}  // namespace jvmscope::cli
