// Writes tables in one format.
#pragma once

#include <memory>
#include <string>

#include "userspace/view/table.hpp"

namespace jvmscope::render {

class Printer {
 public:
  virtual ~Printer() = default;

  /// Appends the table to `out`. Returns false if the format has no place for it.
  virtual bool print(const view::Table& table, std::string& out) = 0;
};

/// JSON Lines: an object for each row.
std::unique_ptr<Printer> json_printer();

/// RFC 4180, with plain line feeds. A file has one header, so only tables of `type` have a place.
std::unique_ptr<Printer> csv_printer(std::string_view type);

}  // namespace jvmscope::render
