// A table, which is what every view hands to every format. Each column is described once, for text, CSV, JSON and help.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace jvmscope::view {

class Table;

// A cell's type is its unit. JSON and CSV give the plain number, and text what a person reads best.

/// What could not be measured.
using Unknown = std::monostate;

struct Nanoseconds {
  int64_t value;
};

struct Bytes {
  int64_t value;
};

/// Text gives it as a percentage.
struct Share {
  int64_t value;
  int64_t whole;
};

/// Text gives it per second.
struct BytesIn {
  int64_t value;
  int64_t ns;
};

/// Text gives the time of day, or without an offset, the seconds since the JVM started.
struct Instant {
  int64_t value;
  std::optional<int32_t> utc_offset_s;
};

/// An array of objects in JSON, or one object if the table's layout is `line` or `facts`.
using Nested = std::shared_ptr<const Table>;

using Cell = std::variant<Unknown, bool, int64_t, double, Nanoseconds, Bytes, Share, BytesIn, Instant, std::string,
                          std::vector<std::string>, std::vector<int64_t>, Nested>;

template <class Unit, class T>
Cell cell_of(const std::optional<T>& value) {
  return value ? Cell(Unit{*value}) : Cell();
}

/// For an optional field of a record.
template <class Unit>
Cell cell_if(bool known, int64_t value) {
  return known ? Cell(Unit{value}) : Cell();
}

inline Cell text_or_unknown(const std::string& text) {
  return text.empty() ? Cell() : Cell(text);
}

struct Column {
  enum class Place {
    right,
    left,
    below,      // On a line of its own under the row, if it is known.
    json_only,  // A list or an object, which CSV cannot hold.
  };
  /// What a high value means.
  enum class Tone { plain, busy, trouble };

  std::string_view key;      // In JSON and CSV. "a.b" is the member b of an object a. Empty: text only.
  std::string_view heading;  // In text. Empty: JSON and CSV only.
  std::string_view help{};
  int width = 0;  // In text, at least.
  Place place = Place::right;
  Tone tone = Tone::plain;
};

template <class Row>
struct Field {
  Column column;
  std::function<Cell(const Row&)> read;
};

template <class Row>
using Fields = std::vector<Field<Row>>;

template <class Row>
std::vector<const Column*> columns_of(const Fields<Row>& fields) {
  std::vector<const Column*> columns;
  columns.reserve(fields.size());
  for (const Field<Row>& field : fields) columns.push_back(&field.column);
  return columns;
}

/// How text shows a table.
enum class Layout {
  rows,    // Under their headings.
  stream,  // Likewise, but as more rows of the last table of this type.
  aside,   // Rows of another type within a stream. They have no headings.
  facts,   // Each heading and its value on a line.
  line,    // All of a row's headings and known values on one line.
};

class Table {
 public:
  /// `fields` must outlive the table. Cells are read when they are shown, so rows that are not cost little.
  template <class Row>
  Table(std::string_view type, Layout layout, const Fields<Row>& fields, std::vector<Row> rows)
      : type_(type),
        layout_(layout),
        columns_(columns_of(fields)),
        size_(rows.size()),
        read_([&fields, rows = std::move(rows)](size_t row, size_t column) { return fields[column].read(rows[row]); }) {
  }

  /// The `type` of its JSON objects.
  std::string_view type() const { return type_; }
  Layout layout() const { return layout_; }
  const std::vector<const Column*>& columns() const { return columns_; }
  size_t size() const { return size_; }
  Cell cell(size_t row, size_t column) const { return read_(row, column); }

  // Lines that text puts above and below the table.
  std::string title;
  std::string footer;

 private:
  std::string_view type_;
  Layout layout_;
  std::vector<const Column*> columns_;
  size_t size_;
  std::function<Cell(size_t, size_t)> read_;
};

}  // namespace jvmscope::view
