// The three families of GC log. Each parser takes a line at a time, and tells a Timeline what it finds.
#pragma once

#include <memory>

#include "userspace/import/timeline.hpp"

namespace jvmscope::import {

class Parser {
 public:
  virtual ~Parser() = default;

  /// Reads a line that is not empty. False if it has nothing of this family: application output, most likely.
  virtual bool read(std::string_view line) = 0;

  /// No more lines will come, so a record that is still open was cut off.
  virtual void finish() = 0;
};

/// HotSpot 1.4 to 8: records in nested brackets, which span lines and are interrupted by other threads' output.
std::unique_ptr<Parser> make_legacy_parser(Timeline& timeline);

/// HotSpot 9 and later: one message a line, after any decorators.
std::unique_ptr<Parser> make_unified_parser(Timeline& timeline);

/// IBM J9 and OpenJ9: XML, in the schema before R26 or the one since.
std::unique_ptr<Parser> make_j9_parser(Timeline& timeline);

}  // namespace jvmscope::import
