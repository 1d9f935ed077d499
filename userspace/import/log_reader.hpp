// Splits the bytes of a log into lines, and gives each to the parser of its family.
#pragma once

#include <array>

#include "userspace/import/envelope.hpp"
#include "userspace/import/parser.hpp"

namespace jvmscope::import {

/// Reads the files of a set one after the other, so that a record may start in one and end in the next.
class LogReader {
 public:
  static constexpr size_t max_line_bytes = size_t{8} << 20;

  LogReader();

  Timeline& timeline() { return timeline_; }

  void start_file(const std::string& name);
  Result<> feed(std::string_view bytes);
  void end_file();
  void finish();

  /// Whether the file had any line that only a JVM writes, or no text at all. Either may be part of a rotated set.
  bool file_is_plausible() const { return recognised_ || head_.empty(); }

  /// Why the file gave no GC record, with what it looks like.
  std::string describe_file() const;

 private:
  void read_line(std::string_view line);
  bool offer_to_others(std::string_view line);

  Timeline timeline_;
  std::array<std::unique_ptr<Parser>, 3> parsers_;
  Parser* parser_ = nullptr;  // Of the family that was seen last.
  Envelope envelope_;
  bool wrapped_ = false;  // A GC line of this file had an envelope.

  std::string name_;
  std::string head_;     // The first bytes of the file.
  std::string partial_;  // A line whose end is still to come.
  bool recognised_ = false;
};

}  // namespace jvmscope::import
