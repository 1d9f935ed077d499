// What a report says of a JVM in words and tables. Its charts are drawn from the history itself.
#pragma once

#include "userspace/analysis/jvm_history.hpp"
#include "userspace/view/finding.hpp"

namespace jvmscope::view {

struct ReportFinding : Finding {
  double gravity;                  // Roughly, the share of the run that it cost. 1 or more threatens the JVM's life.
  std::string_view section;        // Where its evidence is.
  std::optional<int64_t> pause{};  // The number of the pause that shows it best.
};

/// Tables about the whole run. The page puts those of a section that it knows after its own.
struct Section {
  std::string_view id;
  std::string_view title;
  std::vector<Table> tables;
};

/// It points into the history.
struct JvmReport {
  std::string name;
  const analysis::JvmHistory* history;
  std::vector<ReportFinding> findings;  // The gravest first.
  std::vector<Section> sections;
};

JvmReport jvm_report(const analysis::JvmHistory& history);

/// Whether objects were counted, as by `record --exact`.
bool has_census(const analysis::JvmHistory& history);

std::vector<ReportFinding> report_findings(const analysis::JvmHistory& history);

/// With a capital and a full stop.
std::string sentence(std::string text);

struct Comparison {
  Section differences;
  std::vector<Finding> findings;
};

Comparison compare(const JvmReport& before, const JvmReport& after);

/// A whole page. One that has only `flames` is a flame graph.
struct Report {
  std::string title;
  std::vector<JvmReport> jvms;
  std::vector<records::Loss> losses;
  const analysis::Flames* flames = nullptr;

  std::optional<Comparison> comparison;  // Of the two `jvms`.

  /// Adds it to those of its kind, and says whether it is the first.
  bool add_loss(const records::Loss& loss);
};

}  // namespace jvmscope::view
