#include "userspace/view/allocation_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "userspace/records/frames.hpp"
#include "userspace/view/units.hpp"

namespace jvmscope::view {
namespace {

using analysis::AllocatedClass;
using analysis::AllocatingThread;
using analysis::Allocations;
using Basis = Allocations::Basis;
using Place = Column::Place;

constexpr size_t classes_with_details = 10;  // In text.
constexpr size_t listed_lengths = 20;
constexpr size_t listed_sites = 5;

/// A row, and what keeps it alive.
template <class Item>
struct Shown {
  SharedAllocations of;
  const Item* item;
  size_t rank;

  const Item* operator->() const { return item; }
};

template <class Item>
std::vector<Shown<Item>> first_of(const SharedAllocations& allocations, const std::vector<Item>& items, size_t limit) {
  std::vector<Shown<Item>> rows;
  for (size_t i = 0; i < std::min(items.size(), limit); ++i) rows.push_back({allocations, &items[i], i});
  return rows;
}

template <class Row>
Nested nest(const Fields<Row>& fields, std::vector<Row> rows) {
  return std::make_shared<const Table>("", Layout::rows, fields, std::move(rows));
}

Cell counted_text(const std::optional<int64_t>& number, bool exact) {
  return number ? Cell((exact ? "" : "~") + format_exactly(static_cast<double>(*number))) : Cell();
}

std::string basis_name(Basis basis) {
  constexpr std::array names{"none", "followed", "since_gc", "heap", "dump", "sampled", "totals"};
  return names.at(static_cast<size_t>(basis));
}

std::string basis_title(Basis basis) {
  constexpr std::array titles{"",
                              "Allocated, counted object by object",
                              "Allocated since the last collection",
                              "In the heap, garbage included",
                              "In the heap dump",
                              "Allocated, estimated from samples",
                              "Allocated"};
  return titles.at(static_cast<size_t>(basis));
}

/// Rounded down, so that only all of it reads as 100%.
std::string format_coverage(double coverage) {
  return fmt::format("{:g}%", std::floor(coverage * 1e5) / 1e3);
}

Cell length_list(const Shown<AllocatedClass>& row) {
  using Length = std::pair<uint32_t, int64_t>;
  static const Fields<Length> fields{
      {{"length", ""}, [](const Length& entry) { return int64_t{entry.first}; }},
      {{"count", ""}, [](const Length& entry) { return entry.second; }},
  };
  if (!row->name.ends_with("[]") || !row->count) return {};
  return nest(fields, row->counted.lengths.commonest(listed_lengths));
}

Cell site_list(const Shown<AllocatedClass>& row) {
  using Site = Shown<analysis::AllocationSite>;
  static const Fields<Site> fields{
      {{"bytes", ""}, [](const Site& site) { return Bytes{site->bytes}; }},
      {{"samples", ""}, [](const Site& site) { return site->samples; }},
      {{"frames", ""}, [](const Site& site) { return site.of->frames_of(*site.item); }},
  };
  return nest(fields, first_of(row.of, row->sites, listed_sites));
}

std::vector<std::string> details(const Shown<AllocatedClass>& row) {
  constexpr size_t lengths_in_text = 4;
  constexpr int sites_in_text = 2;
  std::vector<std::string> lines;
  if (row.rank >= classes_with_details) return lines;
  std::vector<std::string> lengths;
  int64_t others = row->counted.count;
  for (const auto& [length, count] : row->counted.lengths.commonest(lengths_in_text)) {
    lengths.push_back(fmt::format("{} of [{}]", format_exactly(static_cast<double>(count)), length));
    others -= count;
  }
  if (!lengths.empty() && others > 0)
    lengths.push_back(format_exactly(static_cast<double>(others)) + " of other lengths");
  if (!lengths.empty()) lines.push_back(fmt::format("    {}", fmt::join(lengths, ", ")));
  // Stacks that differ only further down read the same here.
  std::map<std::string, int64_t> by_text;
  for (const auto& site : row->sites) by_text[abridge_stack(row.of->frames_of(site))] += site.bytes;
  for (int listed = 0; listed < sites_in_text && !by_text.empty(); ++listed) {
    const auto site =
        by_text.extract(std::ranges::max_element(by_text, {}, [](const auto& entry) { return entry.second; }));
    if (listed > 0 && site.mapped() < row->bytes / 10) break;
    lines.push_back(fmt::format("    ~{}% at {}", format_share({site.mapped(), row->bytes}), site.key()));
  }
  return lines;
}

const Fields<Shown<AllocatedClass>>& class_fields() {
  using Row = const Shown<AllocatedClass>&;
  static const Fields<Shown<AllocatedClass>> fields{
      {{"", "%", "Share of all the bytes"}, [](Row row) { return Share{row->bytes, row.of->bytes.value_or(0)}; }},
      {{"", "BYTES", "With headers and padding. ~ marks an estimate"},
       [](Row row) { return counted_text(row->bytes, row->exact); }},
      {{"", "COUNT", "Objects. Samples alone do not tell"},
       [](Row row) { return counted_text(row->count, row->exact); }},
      {{"name", "CLASS", "", 0, Place::left}, [](Row row) { return row->name; }},
      {{"count", ""}, [](Row row) { return cell_of<int64_t>(row->count); }},
      {{"bytes", ""}, [](Row row) { return Bytes{row->bytes}; }},
      {{"exact", ""}, [](Row row) { return row->exact; }},
      {{"counted_bytes", ""}, [](Row row) { return Bytes{row->counted.bytes}; }},
      {{"error_bytes", ""},
       [](Row row) { return cell_if<Bytes>(row->exact || row->error_bytes > 0, row->error_bytes); }},
      {{"lengths", "", "", 0, Place::json_only}, length_list},
      {{"stacks", "", "", 0, Place::json_only}, site_list},
      {{"", "details", "", 0, Place::below}, details},
  };
  return fields;
}

Finding missed_finding(const Allocations& allocations) {
  const std::string share = format_coverage(allocations.coverage.value_or(0));
  const std::string evidence =
      fmt::format("{} of {} were not counted", format_bytes(*allocations.bytes - allocations.counted_bytes),
                  format_bytes(*allocations.bytes));
  if (allocations.basis != Basis::followed) {
    return {"incomplete_census", fmt::format("Only {} of the bytes were counted", share),
            evidence + ": they were changing under the walk, or lie where no walk can go",
            "The counts are lower bounds. Try again while the JVM is quieter"};
  }
  return {"incomplete_census", fmt::format("Only {} of the allocated bytes were counted", share),
          evidence + ": the JVM reused their memory, or exited, before they were read",
          "The total is exact, and the classes are completed from samples. A larger eden or a free CPU lets jvmscope "
          "keep up"};
}

}  // namespace

std::string format_exactly(double number) {
  std::string text = fmt::format("{:.3f}", std::abs(number));
  const size_t point = text.find('.');
  text.erase(std::max(text.find_last_not_of(".0") + 1, point));
  for (size_t at = std::min(point, text.size()); at > 3; at -= 3) text.insert(at - 3, ",");
  return number < 0 && text != "0" ? "-" + text : text;
}

std::string abridge_stack(const std::vector<std::string>& frames) {
  if (frames.empty()) return "[no Java frames]";
  const auto own = std::ranges::find_if_not(frames, records::is_of_jdk);
  const auto caller = own == frames.begin() || own == frames.end() ? frames.begin() + 1 : own;
  if (caller == frames.end()) return frames.front();
  return fmt::format("{} < {}{}", frames.front(), caller - frames.begin() > 1 ? "... < " : "", *caller);
}

Table allocation_summary(const SharedAllocations& allocations) {
  using Row = const SharedAllocations&;
  static const Fields<SharedAllocations> fields{
      {{"basis", ""}, [](Row row) { return basis_name(row->basis); }},
      {{"bytes", "total"}, [](Row row) { return cell_of<Bytes>(row->bytes); }},
      {{"count", ""}, [](Row row) { return cell_of<int64_t>(row->count); }},
      {{"", "objects"}, [](Row row) { return counted_text(row->count, row->exact); }},
      {{"duration_ns", "in"}, [](Row row) { return cell_of<Nanoseconds>(row->duration_ns); }},
      {{"", "rate"},
       [](Row row) { return row->duration_ns ? Cell(BytesIn{row->bytes.value_or(0), *row->duration_ns}) : Cell(); }},
      {{"counted_bytes", ""}, [](Row row) { return Bytes{row->counted_bytes}; }},
      {{"coverage", ""}, [](Row row) { return cell_of<double>(row->coverage); }},
      {{"", "coverage"}, [](Row row) { return row->coverage ? Cell(format_coverage(*row->coverage)) : Cell(); }},
      {{"exact", "exact"}, [](Row row) { return row->exact; }},
      {{"includes_garbage", ""}, [](Row row) { return row->basis == Basis::dump ? Cell() : Cell(true); }},
      {{"filler_bytes", ""}, [](Row row) { return cell_of<Bytes>(row->filler_bytes); }},
      {{"layout", "with"}, [](Row row) { return text_or_unknown(row->layout); }},
  };
  Table table("alloc_summary", Layout::line, fields, std::vector{allocations});
  table.title = basis_title(allocations->basis);
  return table;
}

Table allocated_classes(const SharedAllocations& allocations, size_t limit) {
  Table table("class", Layout::rows, class_fields(), first_of(allocations, allocations->classes, limit));
  if (allocations->classes.size() > limit)
    table.footer = fmt::format("{} more classes: -n shows them", allocations->classes.size() - limit);
  return table;
}

std::vector<const Column*> allocated_class_columns() {
  return columns_of(class_fields());
}

Table allocating_threads(const SharedAllocations& allocations, size_t limit) {
  using Part = Shown<AllocatingThread::Part>;
  static const Fields<Part> part_fields{
      {{"name", ""}, [](const Part& part) { return part->name; }},
      {{"count", ""}, [](const Part& part) { return part->count; }},
      {{"bytes", ""}, [](const Part& part) { return Bytes{part->bytes}; }},
  };
  using Row = const Shown<AllocatingThread>&;
  static const Fields<Shown<AllocatingThread>> fields{
      {{"", "%"}, [](Row row) { return Share{row->allocated_bytes, row.of->bytes.value_or(0)}; }},
      {{"allocated_bytes", "ALLOCATED"}, [](Row row) { return Bytes{row->allocated_bytes}; }},
      {{"counted_bytes", "COUNTED"}, [](Row row) { return Bytes{row->counted_bytes}; }},
      {{"tid", "TID"}, [](Row row) { return cell_if<int64_t>(row->identity.tid() != 0, row->identity.tid()); }},
      {{"name", "THREAD", "", 0, Place::left}, [](Row row) { return text_or_unknown(row->identity.name()); }},
      {{"", "MOSTLY", "", 0, Place::left},
       [](Row row) { return row->classes.empty() ? Cell() : Cell(row->classes.front().name); }},
      {{"classes", "", "", 0, Place::json_only},
       [](Row row) { return nest(part_fields, first_of(row.of, row->classes, SIZE_MAX)); }},
  };
  return {"alloc_thread", Layout::rows, fields, first_of(allocations, allocations->threads, limit)};
}

std::vector<Finding> allocation_findings(const Allocations& allocations) {
  std::vector<Finding> findings;
  if (!allocations.cut_off.empty()) {
    findings.push_back({"damaged_dump", "The heap dump could be read only in part", allocations.cut_off,
                        "The figures are those of the part that was read. Copy or take the dump again"});
  }
  if (allocations.basis == Basis::sampled || allocations.basis == Basis::totals) {
    findings.push_back(
        {"sampled_allocation",
         allocations.basis == Basis::sampled ? "The figures of classes are sampled, and not counted"
                                             : "There is neither a census nor any sample, so no classes",
         "The total comes from the threads' own counters",
         "`alloc` and `record --exact` count every object on the Serial, Parallel, ParNew and G1 collectors"});
  } else if (allocations.coverage.value_or(1) < 1) {
    findings.push_back(missed_finding(allocations));
  }
  if (!allocations.doubt.empty())
    findings.push_back({"uncertain_census", "No figure is exact", allocations.doubt, "Take the figures as estimates"});
  return findings;
}

}  // namespace jvmscope::view
