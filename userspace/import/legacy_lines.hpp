// The parts of a log of HotSpot up to JDK 8 that lie outside its brackets, or need none of their context.
#pragma once

#include "userspace/import/timeline.hpp"

namespace jvmscope::import {

/// The stamps that `text` ends in: "date: uptime: #id: ", each optional. One that two threads garbled is left out.
Stamp trailing_stamp(std::string_view text, DateReader& dates);

/// G1's "[Eden: ... Survivors: ... Heap: ...]", or the "[ 40M->30M(64M)]" of its first releases. It follows its pause.
bool read_g1_sizes(Scanner text, records::Collection* collection);

/// The lines that name the JVM and its flags, which JDK 7u and 8 write at the top of each file.
class LegacyHeader {
 public:
  explicit LegacyHeader(Timeline& timeline) : timeline_(timeline) {}

  bool read(std::string_view line);

  /// Why Shenandoah started its latest cycle.
  const std::string& trigger() const { return trigger_; }

 private:
  void read_version(Scanner text);
  void read_flags(Scanner text);

  Timeline& timeline_;
  bool rotated_ = false;  // The next header repeats that of a JVM that is already running.
  std::string trigger_;
};

}  // namespace jvmscope::import
