// What differs between two runs. Every figure here is for one transaction, which by default is the whole run.
#pragma once

#include <cmath>

#include "userspace/analysis/run_totals.hpp"

namespace jvmscope::analysis {

struct Change {
  double before = 0;
  double after = 0;
  double error = 0;

  double delta() const { return after - before; }
  bool is_significant() const { return std::abs(delta()) > error; }

  /// Nothing if there was none before.
  std::optional<double> relative() const { return before > 0 ? std::optional(delta() / before) : std::nullopt; }
};

struct SiteDelta {
  std::vector<std::string> frames;  // The leaf first.
  Change bytes;
};

struct ClassDelta {
  enum class Kind { appeared, vanished, more, fewer, larger, smaller, more_bytes, fewer_bytes, same };

  std::string name;
  Kind kind = Kind::same;
  Change bytes;
  std::optional<Change> count;  // Samples alone do not tell, nor then the next.
  bool exact = false;

  /// The part of the added bytes that is due to objects being larger. The rest is due to there being more.
  std::optional<double> size_effect;

  std::vector<SiteDelta> sites;  // Those that moved most the way the class did, or else the heaviest.
};

struct Transactions {
  double before = 1;
  double after = 1;
};

struct RunDiff {
  // Each is absent unless both runs have it.
  std::optional<Change> bytes;
  std::optional<Change> objects;
  std::optional<Change> cpu_ns;
  std::optional<Change> lock_ns;
  std::optional<Change> pauses;
  std::optional<Change> pause_ns;
  std::optional<Change> longest_pause_ns;  // Not divided by transactions.

  /// The classes that changed. First those that grew beyond error, by added bytes, then those within error, and last
  /// those that shrank.
  std::vector<ClassDelta> classes;

  bool has_classes = false;
  bool exact = false;
  bool is_heap_content = false;
  bool unlike = false;  // One is the content of a heap, and the other what was allocated.
  Transactions per;
  std::optional<Change> filler_bytes;  // Left out of two dumps.
};

RunDiff compare_runs(const RunTotals& before, const RunTotals& after, Transactions per = {});

/// How much the total bytes may rise.
struct GrowthLimit {
  double amount;
  bool relative;  // Otherwise it is bytes.

  /// A rise within error never is.
  bool is_exceeded_by(const Change& bytes) const {
    return bytes.is_significant() && bytes.delta() > (relative ? amount * bytes.before : amount);
  }
};

}  // namespace jvmscope::analysis
