// The parts of unified logging that need no context: decorators, settings, safepoints and tables of sizes.
#pragma once

#include "userspace/import/timeline.hpp"

namespace jvmscope::import {

struct DecoratedLine {
  std::string_view decorators;  // "[0.061s][info][gc]", or nothing.
  std::string_view message;
};

/// Also finds a GC message after other text, such as what the application printed without ending its line.
DecoratedLine split_decorators(std::string_view line);

Stamp read_decorators(std::string_view decorators, DateReader& dates);

/// Whether the decorators are the JVM's, and not just any text in brackets such as "[main]".
bool is_jvm_output(std::string_view decorators);

/// The collector that a JVM names as it starts, or nothing if the message is another.
std::string_view announced_collector(Scanner message);

/// Takes the version or a heap size from the lines that follow.
void read_setting(Scanner message, Timeline& timeline);
void read_size_flag(Scanner size, std::string_view name, Timeline& timeline);

/// What follows `Safepoint "`, from JDK 13.
bool read_safepoint(Scanner text, const Stamp& stamp, Timeline& timeline);

/// Reads the kind and the remarks that follow "Pause ". Nearly every title is the one before over again.
class PauseTitles {
 public:
  void take(Scanner& text, std::string_view generation, records::Collection& collection);

 private:
  std::string text_;
  records::Collection meaning_;
};

/// "50->0(49)"
std::optional<Change> take_region_counts(Scanner& text);

/// G1 gives its generations in regions, the last of each partly filled.
struct G1Regions {
  std::optional<Change> eden, survivor, old, archive, humongous;

  /// Needs the collection's heap sizes, from which it infers the region size if the header was rotated away.
  void apply(std::optional<int64_t> region_bytes, records::Collection& collection) const;
};

/// What ZGC's tables said since the last cycle ended. Minor cycles run during a major one, and may take over its
/// figures for the young generation: the sums over a log come out the same.
struct ZgcCycle {
  std::optional<int64_t> reclaimed, promoted, young_live, live, committed, metaspace;

  void read_row(Scanner row, std::string_view generation);
  void move_to(records::ConcurrentPhase& phase);
};

}  // namespace jvmscope::import
