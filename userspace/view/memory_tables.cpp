#include "userspace/view/memory_tables.hpp"

#include "userspace/view/phrases.hpp"

namespace jvmscope::view {
namespace {

using enum Column::Place;

/// A row, with the size of the memory that it was measured on and the largest bandwidth of its table.
template <class Figures>
struct Measured : Figures {
  int64_t memory_bytes;
  double top_read;
};

template <class Figures>
std::vector<Measured<Figures>> measured(int64_t bytes, const std::vector<Figures>& all) {
  std::vector<Measured<Figures>> rows;
  rows.reserve(all.size());
  for (const Figures& figures : all) rows.push_back({figures, bytes, std::ranges::max(all, {}, &Figures::read).read});
  return rows;
}

/// JSON and CSV give the plain number.
Cell per_second(double bytes) {
  return BytesIn{std::llround(bytes), 1'000'000'000};
}

/// Appends the bandwidth, and a bar of it.
template <class Row>
Fields<Row> with_bandwidth(Fields<Row> fields) {
  fields.push_back({{"bytes", ""}, [](const Row& row) { return Bytes{row.memory_bytes}; }});
  fields.push_back({{"read_bytes_per_s", "READ"}, [](const Row& row) { return per_second(row.read); }});
  fields.push_back({{"", " ", "", 0, left}, [](const Row& row) {
                      return fmt::format("{:█<{}}", "█", std::lround(40 * row.read / row.top_read) + 1);
                    }});
  return fields;
}

std::string latency_text(double ns) {
  return fmt::format("{:.{}f} ns", ns, ns < 9.95 ? 1 : 0);
}

}  // namespace

Table machine_line(const MemoryMachine& machine) {
  using In = const MemoryMachine&;
  static const Fields<SizePlot::Boundary> cache_fields{
      {{"name", ""}, [](const SizePlot::Boundary& cache) { return cache.name; }},
      {{"bytes", ""}, [](const SizePlot::Boundary& cache) { return Bytes{cache.bytes}; }},
  };
  static const Fields<MemoryMachine> fields{
      {{"cpu_model", "CPU"}, [](In in) { return text_or_unknown(in.cpu_model); }},
      {{"cpus", "CPUs"}, [](In in) { return in.cpus; }},
      {{"nodes", "nodes"}, [](In in) { return in.nodes; }},
      {{"vectors", "vectors"}, [](In in) { return in.vectors; }},
      {{"caches", "", "", 0, json_only},
       [](In in) { return std::make_shared<const Table>("", Layout::rows, cache_fields, in.caches); }},
  };
  return {"machine", Layout::line, fields, std::vector{machine}};
}

Table size_table(const MemoryMachine& machine, const std::vector<SizeFigures>& sizes) {
  struct Entry : SizeFigures {
    std::string fits;
  };
  using Row = const Entry&;
  static const Fields<Entry> fields{
      {{"bytes", "SIZE"}, [](Row row) { return Bytes{row.bytes}; }},
      {{"fits", "FITS", "", 0, left}, [](Row row) { return row.fits; }},
      {{"latency_ns.sequential", "SEQ ns"}, [](Row row) { return row.latency[0]; }},
      {{"latency_ns.strided", "STRIDE"}, [](Row row) { return row.latency[1]; }},
      {{"latency_ns.random", "RANDOM"}, [](Row row) { return row.latency[2]; }},
      {{"read_bytes_per_s.sequential", "SEQ read"}, [](Row row) { return per_second(row.read[0]); }},
      {{"read_bytes_per_s.strided", "STRIDE"}, [](Row row) { return per_second(row.read[1]); }},
      {{"read_bytes_per_s.random", "RANDOM"}, [](Row row) { return per_second(row.read[2]); }},
      {{"sweep_bytes_per_s.byte", "BYTE sweep"}, [](Row row) { return per_second(row.sweep[0]); }},
      {{"sweep_bytes_per_s.word", "WORD"}, [](Row row) { return per_second(row.sweep[1]); }},
      {{"sweep_bytes_per_s.vector", "VECTOR"}, [](Row row) { return per_second(row.sweep[2]); }},
      {{"sweep_bytes_per_s.cold", "COLD"},
       [](Row row) { return row.cold_sweep ? per_second(*row.cold_sweep) : Cell(); }},
  };
  std::vector<Entry> entries;
  for (const SizeFigures& figures : sizes) {
    const auto cache =
        std::ranges::find_if(machine.caches, [&](const auto& level) { return figures.bytes <= level.bytes; });
    entries.push_back({figures, cache != machine.caches.end() ? cache->name : "memory"});
  }
  return titled("One thread, by the size of its working set", "working_set", Layout::rows, fields, std::move(entries));
}

std::vector<Table> size_charts(const MemoryMachine& machine, const std::vector<SizeFigures>& sizes) {
  if (sizes.size() < 2) return {};
  const auto chart = [&](std::string title, std::array<double, 3> SizeFigures::* figures,
                         const std::array<std::string, 3>& names, std::string (*format)(double)) {
    SizePlot plot{std::move(title), {}, {{"●", names[0]}, {"+", names[1]}, {"○", names[2]}}, machine.caches, format};
    for (const SizeFigures& size : sizes) {
      plot.sizes.push_back(size.bytes);
      for (size_t curve = 0; curve < names.size(); ++curve)
        plot.curves[curve].values.push_back((size.*figures).at(curve));
    }
    return draw(plot);
  };
  const std::array<std::string, 3> accesses{"sequential", "strided", "random"};
  return {chart("Latency of a load", &SizeFigures::latency, accesses, latency_text),
          chart("Read bandwidth", &SizeFigures::read, accesses, rate_text),
          chart("Card sweep", &SizeFigures::sweep, {"by byte", "by word", "with " + machine.vectors}, rate_text)};
}

Table thread_scaling_table(int64_t bytes, const std::vector<ThreadFigures>& threads) {
  using Row = Measured<ThreadFigures>;
  static const auto fields =
      with_bandwidth<Row>({{{"threads", "THREADS"}, [](const Row& row) { return row.threads; }}});
  return titled(fmt::format("Threads that read {} together", format_bytes(bytes)), "thread_scaling", Layout::rows,
                fields, measured(bytes, threads));
}

Table node_table(int64_t bytes, const std::vector<NodeFigures>& pairs) {
  using Row = Measured<NodeFigures>;
  static const auto fields = with_bandwidth<Row>({
      {{"cpu_node", "CPUS OF"}, [](const Row& row) { return row.cpu_node; }},
      {{"memory_node", "MEMORY OF"}, [](const Row& row) { return row.memory_node; }},
      {{"latency_ns", "RANDOM ns"}, [](const Row& row) { return row.latency; }},
      {{"threads", "THREADS"}, [](const Row& row) { return row.threads; }},
  });
  return titled("From node to node", "node_pair", Layout::rows, fields, measured(bytes, pairs));
}

Table page_table(int64_t bytes, const std::vector<PageFigures>& pages) {
  using Row = Measured<PageFigures>;
  static const auto fields = with_bandwidth<Row>({
      {{"pages", "PAGES", "", 0, left}, [](const Row& row) { return row.huge ? "huge" : "small"; }},
      {{"huge_share", ""}, [](const Row& row) { return cell_of<double>(row.huge_share); }},
      {{"", "% HUGE"}, [](const Row& row) { return share_cell(row.huge_share); }},
      {{"latency_ns", "RANDOM ns"}, [](const Row& row) { return row.latency; }},
  });
  Table table = titled(fmt::format("One thread on {}, in small and in huge pages", format_bytes(bytes)), "page_size",
                       Layout::rows, fields, measured(bytes, pages));
  if (std::ranges::any_of(pages, [](const PageFigures& row) { return row.huge && row.huge_share.value_or(0) < 0.5; }))
    table.footer = "The kernel gave few huge pages or none, so every figure here is that of small ones.";
  return table;
}

}  // namespace jvmscope::view
