#include "userspace/view/card_tables.hpp"

#include "userspace/view/card_findings.hpp"
#include "userspace/view/common_columns.hpp"
#include "userspace/view/phrases.hpp"

namespace jvmscope::view {
namespace {

using analysis::CardCount;
using analysis::CardPause;
using analysis::CardSummary;
using analysis::ScanCosts;
using enum Column::Place;

struct PauseRow {
  CardPause pause;
  Cell time;
};

struct SummaryRow {
  int32_t pid;
  CardSummary summary;
  std::string collector;
  std::string version;

  const CardPause& pause() const { return summary.typical; }
};

bool sweeps(const CardPause& pause) {
  return pause.method != records::CardScan::REMEMBERED_SETS;
}

Cell count_cell(const CardPause& pause, int64_t CardCount::* cards) {
  return pause.count ? Cell((*pause.count).*cards) : Cell();
}

Cell sweep_cell(const CardPause& pause) {
  return pause.costs && sweeps(pause) ? Cell(Nanoseconds{pause.costs->sweep_ns}) : Cell();
}

Cell dirty_cell(const CardPause& pause) {
  return pause.costs ? Cell(Nanoseconds{pause.costs->dirty_ns}) : Cell();
}

Cell basis_cell(const CardPause& pause) {
  constexpr std::array names{"timed", "clean", "compared", "modelled"};
  return pause.costs ? Cell(names.at(static_cast<size_t>(pause.costs->basis))) : Cell();
}

Cell estimated_cell(const CardPause& pause) {
  return pause.costs ? Cell(pause.costs->basis != ScanCosts::Basis::timed) : Cell();
}

/// With a tilde if it is an estimate.
std::string cost_text(const Cell& cost, const CardPause& pause) {
  const bool estimated = std::holds_alternative<Nanoseconds>(cost) && pause.costs->basis != ScanCosts::Basis::timed;
  return (estimated ? "~" : "") + format_cell(cost);
}

std::string worker_text(const CardPause& pause) {
  if (pause.worker_ns.size() < 2) return pause.worker_ns.empty() ? "-" : "1";
  const auto [fastest, slowest] = std::ranges::minmax(pause.worker_ns);
  return fmt::format("{}: {} to {}", pause.worker_ns.size(), format_duration(fastest), format_duration(slowest));
}

const Fields<PauseRow>& pause_fields() {
  using Row = const PauseRow&;
  static const Fields<PauseRow> fields{
      {{"time_ns", "TIME", "when the young pause ended", 12, left}, [](Row row) { return row.time; }},
      {{"pid", ""}, [](Row row) { return pid_cell(row.pause.pid); }},
      {{"gc_ns", "GC", "its duration, as the GC log would print it", 8},
       [](Row row) { return Nanoseconds{row.pause.gc_ns}; }},
      {{"table_bytes", "TABLE", "the part of the card table that was swept", 5},
       [](Row row) { return cell_of<Bytes>(row.pause.table_bytes); }},
      {{"dirty_cards", "DIRTY", "cards that had been written to, counted shortly before some of the pauses", 8},
       [](Row row) { return count_cell(row.pause, &CardCount::dirty); }},
      {{"stale_cards", ""}, [](Row row) { return count_cell(row.pause, &CardCount::stale); }},
      {{"counted_at", ""}, [](Row row) { return cell_of<double>(row.pause.counted_at); }},
      {{"scan_ns", "SCAN", "how long any worker was scanning cards", 8},
       [](Row row) { return cell_of<Nanoseconds>(row.pause.scan_ns); }},
      {{"merge_ns", ""}, [](Row row) { return cell_of<Nanoseconds>(row.pause.merge_ns); }},
      {{"sweep_ns", ""}, [](Row row) { return sweep_cell(row.pause); }},
      {{"dirty_ns", ""}, [](Row row) { return dirty_cell(row.pause); }},
      {{"", "SWEEP", "the part of SCAN that went on clean cards; ~ marks an estimate", 9},
       [](Row row) { return cost_text(sweep_cell(row.pause), row.pause); }},
      {{"", "FOLLOW", "the part that went on dirty cards, and on what they led to", 9},
       [](Row row) { return cost_text(dirty_cell(row.pause), row.pause); }},
      {{"copy_ns", "COPY", "the rest of the pause: other roots, and copying survivors", 8},
       [](Row row) { return cell_of<Nanoseconds>(row.pause.copy_ns()); }},
      {{"estimated", ""}, [](Row row) { return estimated_cell(row.pause); }},
      {{"basis", ""}, [](Row row) { return basis_cell(row.pause); }},
      {{"worker_ns", "", "", 0, json_only}, [](Row row) { return row.pause.worker_ns; }},
      {{"", "WORKERS", "how many scanned, and the time of the fastest and the slowest", 0, left},
       [](Row row) { return worker_text(row.pause); }},
  };
  return fields;
}

using In = const SummaryRow&;

std::string part_of_pause(const Cell& cost, In in) {
  const auto ns = plain_number(cost);
  if (!ns || in.pause().gc_ns <= 0) return "";
  return fmt::format(", {} of the pause",
                     percent_text(static_cast<double>(*ns) / static_cast<double>(in.pause().gc_ns)));
}

std::string table_text(In in) {
  if (!in.pause().table_bytes) return "-";
  return fmt::format("{}, for {} of old space", format_bytes(*in.pause().table_bytes),
                     format_bytes(*in.pause().table_bytes * std::clamp(in.pause().card_bytes, 0, 1024)));
}

std::string dirty_text(In in) {
  if (!in.pause().count) return "-";
  const auto [dirty, stale] = *in.pause().count;
  if (!sweeps(in.pause())) return fmt::format("{}, by G1's own count", dirty);
  return fmt::format("{}{}, counted before {} of the pauses", dirty,
                     stale > 0 ? fmt::format(" and {} stale", stale) : "", in.summary.counted_pauses);
}

std::string scan_text(In in) {
  const Cell scan = cell_of<Nanoseconds>(in.pause().scan_ns);
  if (in.summary.workers < 2) return format_cell(scan) + part_of_pause(scan, in);
  return fmt::format("{}{}, by {} workers, the slowest at {:.1f} times their mean", format_cell(scan),
                     part_of_pause(scan, in), in.summary.workers, in.summary.imbalance.value_or(1));
}

std::string limit_text(In in) {
  const auto& limit = in.summary.limit;
  if (!limit) return "-";
  return fmt::format("{}, by {} with {} on a cold table of {}", rate_text(static_cast<double>(limit->bytes_per_s())),
                     count_text(limit->threads(), "thread"), limit->instructions(), format_bytes(limit->table_bytes()));
}

std::string estimate_text(std::optional<int64_t> ns) {
  return ns ? "~" + format_duration(*ns) : "-";
}

std::string footnote(const CardSummary& summary) {
  const CardPause& pause = summary.typical;
  if (!pause.scan_ns && pause.table_bytes != 0) return "The scans were not timed: that takes the symbols of libjvm.so.";
  if (!pause.costs)
    return pause.scan_ns ? "No count of dirty cards fitted between two pauses, so the scan is not split." : "";
  switch (pause.costs->basis) {
    case ScanCosts::Basis::timed:
      return "G1 sweeps no table: it scans the cards that its remembered sets name.";
    case ScanCosts::Basis::clean:
      return "~ is an estimate. The scan is timed as a whole, and with so few dirty cards nearly all of it is the "
             "sweep.";
    case ScanCosts::Basis::compared:
      return "~ is an estimate. The scan is timed as a whole, and split by comparing it with pauses that found few "
             "dirty cards.";
    case ScanCosts::Basis::modelled:
      return "~ is a rough estimate. The scan is timed as a whole, and split by the usual cost of a dirty card.";
  }
  return "";
}

/// Every collector has the same keys. Text has the lines that make sense for it.
Fields<SummaryRow> summary_fields(bool with_sweep) {
  Fields<SummaryRow> fields{
      {{"pid", ""}, [](In in) { return pid_cell(in.pid); }},
      {{"version", ""}, [](In in) { return text_or_unknown(in.version); }},
      {{"collector", ""}, [](In in) { return text_or_unknown(in.collector); }},
      {{"pauses", ""}, [](In in) { return in.summary.pauses; }},
      {{"counted_pauses", ""}, [](In in) { return in.summary.counted_pauses; }},
      {{"gc_ns", "pause"}, [](In in) { return cell_if<Nanoseconds>(in.summary.pauses > 0, in.pause().gc_ns); }},
      {{"card_bytes", ""}, [](In in) { return cell_if<Bytes>(in.pause().card_bytes > 0, in.pause().card_bytes); }},
      {{"table_bytes", ""}, [](In in) { return cell_of<Bytes>(in.pause().table_bytes); }},
      {{"dirty_cards", ""}, [](In in) { return count_cell(in.pause(), &CardCount::dirty); }},
      {{"stale_cards", ""}, [](In in) { return count_cell(in.pause(), &CardCount::stale); }},
      {{"scan_ns", ""}, [](In in) { return cell_of<Nanoseconds>(in.pause().scan_ns); }},
      {{"merge_ns", ""}, [](In in) { return cell_of<Nanoseconds>(in.pause().merge_ns); }},
      {{"sweep_ns", ""}, [](In in) { return sweep_cell(in.pause()); }},
      {{"dirty_ns", ""}, [](In in) { return dirty_cell(in.pause()); }},
      {{"copy_ns", ""}, [](In in) { return cell_of<Nanoseconds>(in.pause().copy_ns()); }},
      {{"estimated", ""}, [](In in) { return estimated_cell(in.pause()); }},
      {{"basis", ""}, [](In in) { return basis_cell(in.pause()); }},
      {{"workers", ""}, [](In in) { return cell_if<int64_t>(in.summary.workers > 0, in.summary.workers); }},
      {{"imbalance", ""}, [](In in) { return cell_of<double>(in.summary.imbalance); }},
      {{"scan_bytes_per_s", ""}, [](In in) { return rounded_bytes(in.summary.scan_bytes_per_s()); }},
      {{"sweep_bytes_per_s", ""}, [](In in) { return rounded_bytes(in.summary.sweep_bytes_per_s()); }},
      {{"limit_bytes_per_s", ""},
       [](In in) { return in.summary.limit ? Cell(Bytes{in.summary.limit->bytes_per_s()}) : Cell(); }},
      {{"pause_at_2x_ns", ""}, [](In in) { return cell_of<Nanoseconds>(in.summary.pause_at(2)); }},
      {{"pause_at_4x_ns", ""}, [](In in) { return cell_of<Nanoseconds>(in.summary.pause_at(4)); }},
      {{"pause_at_limit_ns", ""}, [](In in) { return cell_of<Nanoseconds>(in.summary.pause_at_limit()); }},
  };
  const auto line = [&](std::string_view heading, auto text) { fields.push_back({{"", heading}, text}); };
  line("card scan", scan_text);
  if (with_sweep) {
    line("  sweeping the table", [](In in) { return cost_text(sweep_cell(in.pause()), in.pause()); });
    line("  following dirty cards", [](In in) { return cost_text(dirty_cell(in.pause()), in.pause()); });
  } else {
    line("  merging heap roots", [](In in) { return cell_of<Nanoseconds>(in.pause().merge_ns); });
    line("  scanning them", [](In in) {
      return cell_if<Nanoseconds>(in.pause().merge_ns.has_value(),
                                  in.pause().scan_ns.value_or(0) - in.pause().merge_ns.value_or(0));
    });
  }
  line("copying and other roots", [](In in) { return cell_of<Nanoseconds>(in.pause().copy_ns()); });
  line("dirty cards", dirty_text);
  if (with_sweep) {
    line("table swept", table_text);
    line("sweep rate",
         [](In in) { return in.summary.sweep_bytes_per_s() ? "~" + rate_text(*in.summary.sweep_bytes_per_s()) : "-"; });
    line("this machine's limit", limit_text);
    line("pause at twice the old space", [](In in) { return estimate_text(in.summary.pause_at(2)); });
    line("pause at 4 times", [](In in) { return estimate_text(in.summary.pause_at(4)); });
    line("pause at the limit", [](In in) { return estimate_text(in.summary.pause_at_limit()); });
  }
  fields.push_back({{"verdict", "verdict"}, [](In in) {
                      return in.summary.verdict ? Cell(std::string(name_of(*in.summary.verdict))) : Cell();
                    }});
  return fields;
}

}  // namespace

std::vector<const Column*> card_pause_columns() {
  return columns_of(pause_fields());
}

Table card_pause_table(CardPause pause, const records::Process& process) {
  const Cell time = time_cell(pause.time_ns, process);
  return {"card_pause", Layout::stream, pause_fields(), std::vector{PauseRow{std::move(pause), time}}};
}

Table card_summary_table(int32_t pid, const CardSummary& summary, const records::Process& process) {
  static const Fields<SummaryRow> sweeping = summary_fields(true);
  static const Fields<SummaryRow> remembering = summary_fields(false);
  Table table =
      titled(fmt::format("Card scanning in JVM {}: the median of {}", pid, count_text(summary.pauses, "young pause")),
             "card_summary", Layout::facts, process.jvm().collector() == "G1" ? remembering : sweeping,
             std::vector{SummaryRow{pid, summary, process.jvm().collector(), process.jvm().version()}});
  table.footer = summary.pauses > 0 ? footnote(summary) : "No young collection was seen: watch for longer.";
  return table;
}

std::optional<Table> no_card_table(int32_t pid, const records::Jvm& jvm) {
  const std::string& collector = jvm.collector();
  if (collector != "ZGC" && collector != "Shenandoah" && collector != "Epsilon") return std::nullopt;
  using Line = std::pair<int32_t, std::string>;
  static const Fields<Line> fields{
      {{"pid", "JVM"}, [](const Line& line) { return pid_cell(line.first); }},
      {{"collector", ""}, [](const Line& line) { return line.second; }},
      {{"", "runs"}, [](const Line& line) { return line.second + ", which has no card table to scan in a pause."; }},
  };
  return Table("no_card_table", Layout::line, fields, std::vector{Line(pid, collector)});
}

}  // namespace jvmscope::view
