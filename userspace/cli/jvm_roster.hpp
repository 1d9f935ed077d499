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

  /// The runs in a set of logs have no pid. They follow one another, and count as one JVM.
  static records::ProcessKey key_of(const records::Record& record) {
    records::ProcessKey key(record.process());
    if (key.pid == 0) key.start_ns = 0;
    return key;
  }

  size_t size() const { return jvms_.size(); }

 private:
  std::map<records::ProcessKey, records::Process> jvms_;
};

}  // namespace jvmscope::cli
