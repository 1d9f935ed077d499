// --counters: the option, and the tables that it adds to a view.
#pragma once

#include "userspace/analysis/counter_figures.hpp"
#include "userspace/cli/session.hpp"

namespace jvmscope::cli {

/// Declares the option, and describes its columns in the help.
void declare_counters(Usage& usage, SessionOptions& session);

/// It prints nothing for a source that has no counters.
class CounterReport {
 public:
  /// Says what is counted as each JVM is first described, and adds the pauses up.
  void add(const records::Record& record, Output& output);

  /// Prints the counts of a pause, under the line that the view has for it.
  static void print_pause(const records::Record& record, const records::Process& jvm, Output& output);

  void print_totals(Output& output) const;

  /// Tells the user if counters were asked of a file that has none.
  void check_source(const SessionOptions& options, const Session& session) const;

 private:
  struct Jvm {
    records::Counters counters;
    analysis::PauseCounterTotals totals;
  };

  std::map<records::ProcessKey, Jvm> jvms_;
};

}  // namespace jvmscope::cli
