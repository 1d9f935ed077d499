#include "userspace/view/gc_sizing_tables.hpp"

#include "userspace/view/gc_summary.hpp"
#include "userspace/view/phrases.hpp"

namespace jvmscope::view {
namespace {

using analysis::GateVerdict;
using analysis::LongStop;
using enum Column::Place;

std::string gate_name(const GateVerdict& verdict) {
  return std::array{"max_pause", "max_p99", "max_overhead"}.at(static_cast<size_t>(verdict.gate));
}

std::string gate_option(const GateVerdict& verdict) {
  std::string option = "--" + gate_name(verdict);
  std::ranges::replace(option, '_', '-');
  return option;
}

bool is_share(const GateVerdict& verdict) {
  return verdict.gate == GateVerdict::Gate::max_overhead;
}

std::string gate_text(const GateVerdict& verdict, double value) {
  return is_share(verdict) ? percent_text(value) : format_duration(std::llround(value));
}

std::string basis_text(const GateVerdict& verdict) {
  return std::array{"stopped time", "GC time, as the source has no stopped time",
                    "stopped time where known, else GC time"}
      .at(static_cast<size_t>(verdict.basis));
}

}  // namespace

std::vector<Table> sizing_tables(const analysis::Sizing& sizing) {
  using Each = const analysis::PerTransaction&;
  static const Fields<analysis::PerTransaction> transaction_fields{
      {{"allocated_bytes", "allocated"}, [](Each each) { return rounded_bytes(each.allocated); }},
      {{"surviving_bytes", "surviving"}, [](Each each) { return rounded_bytes(each.surviving); }},
      {{"promoted_bytes", "promoted"}, [](Each each) { return rounded_bytes(each.promoted); }},
  };
  using Setting = std::pair<bool, analysis::YoungSetting>;
  using Row = const Setting&;
  static const Fields<Setting> setting_fields{
      {{"is_estimate", ""}, [](Row row) { return row.first; }},
      {{"", " ", "", 0, left}, [](Row row) { return std::string(row.first ? "estimate" : "measured"); }},
      {{"rate", "RATE"}, [](Row row) { return cell_of<double>(row.second.rate); }},
      {{"young_bytes", "YOUNG"}, [](Row row) { return cell_of<Bytes>(row.second.young_bytes); }},
      {{"interval_ns", "INTERVAL"}, [](Row row) { return nanoseconds(row.second.interval); }},
      {{"pause_ns", "PAUSE"}, [](Row row) { return nanoseconds(row.second.pause); }},
      {{"max_pause_ns", "LONGEST"}, [](Row row) { return nanoseconds(row.second.longest_pause); }},
      {{"overhead", ""}, [](Row row) { return row.second.overhead; }},
      {{"", "OVERHEAD"}, [](Row row) { return percent_text(row.second.overhead); }},
  };
  using Range = const analysis::Sizing*;
  static const Fields<Range> range_fields{
      {{"exists", ""}, [](Range all) { return all->meets_gates->exists; }},
      {{"min_young_bytes", "young at least"}, [](Range all) { return cell_of<Bytes>(all->meets_gates->smallest); }},
      {{"max_young_bytes", "young at most"}, [](Range all) { return cell_of<Bytes>(all->meets_gates->largest); }},
      {{"old_bytes", "rest of the heap"},
       [](Range all) { return all->meets_gates->exists ? cell_of<Bytes>(all->old_bytes) : Cell(); }},
  };

  std::vector<Table> tables;
  if (sizing.per_transaction)
    tables.push_back(
        titled("Per transaction", "transaction", Layout::facts, transaction_fields, {*sizing.per_transaction}));
  std::vector<Setting> settings;
  if (sizing.measured) settings.emplace_back(false, *sizing.measured);
  if (sizing.expected) settings.emplace_back(true, *sizing.expected);
  if (!settings.empty())
    tables.push_back(titled("Young collections", "sizing", Layout::rows, setting_fields, std::move(settings)));
  if (const auto& range = sizing.meets_gates) {
    const char* title = !range->exists                      ? "No young size is expected to meet the gates"
                        : range->smallest || range->largest ? "Sizes that are expected to meet the gates"
                                                            : "Any young size is expected to meet the gates";
    tables.push_back(titled(title, "sizing_range", Layout::line, range_fields, {&sizing}));
  }
  return tables;
}

std::vector<Table> gate_tables(const std::vector<GateVerdict>& verdicts) {
  using Row = const GateVerdict&;
  const auto as_time = [](double GateVerdict::* value) {
    return [value](Row row) { return cell_if<Nanoseconds>(!is_share(row), std::llround(row.*value)); };
  };
  const auto as_share = [](double GateVerdict::* value) {
    return [value](Row row) { return is_share(row) ? Cell(row.*value) : Cell(); };
  };
  static const Fields<GateVerdict> fields{
      {{"gate", ""}, gate_name},
      {{"", "GATE", "", 0, left}, gate_option},
      {{"limit_ns", ""}, as_time(&GateVerdict::limit)},
      {{"measured_ns", ""}, as_time(&GateVerdict::measured)},
      {{"limit_share", ""}, as_share(&GateVerdict::limit)},
      {{"measured_share", ""}, as_share(&GateVerdict::measured)},
      {{"", "LIMIT"}, [](Row row) { return gate_text(row, row.limit); }},
      {{"", "MEASURED"}, [](Row row) { return gate_text(row, row.measured); }},
      {{"exceeded", "EXCEEDED"}, [](Row row) { return row.exceeded(); }},
      {{"judged", ""},
       [](Row row) {
         return std::string(std::array{"stopped_time", "gc_time", "both"}.at(static_cast<size_t>(row.basis)));
       }},
      {{"", "JUDGED BY", "", 0, left}, basis_text},
  };
  std::vector<Table> tables;
  if (!verdicts.empty()) tables.emplace_back("gate", Layout::rows, fields, verdicts);
  const std::vector<LongStop>* listed = nullptr;
  for (const GateVerdict& verdict : verdicts) {
    if (verdict.offenders.empty()) continue;
    if (listed != nullptr && std::ranges::equal(*listed, verdict.offenders, {}, &LongStop::length, &LongStop::length)) {
      tables.back().title += " and " + gate_option(verdict);
      continue;
    }
    listed = &verdict.offenders;
    tables.push_back(stop_table("The longest offenders against " + gate_option(verdict), "offender", *listed));
  }
  return tables;
}

std::string describe_excess(const GateVerdict& verdict) {
  std::string text = fmt::format("{} {} is exceeded: {} of {}", gate_option(verdict), gate_text(verdict, verdict.limit),
                                 gate_text(verdict, verdict.measured), basis_text(verdict));
  if (verdict.offenders.empty()) return text;
  const LongStop& worst = verdict.offenders.front();
  text += fmt::format(". The longest is {}", kind_text(worst.name, worst.cause));
  if (worst.end.clock != records::Process::NONE) text += " at " + time_text(worst.end);
  return worst.line > 0 ? fmt::format("{}, line {}", text, worst.line) : text;
}

}  // namespace jvmscope::view
