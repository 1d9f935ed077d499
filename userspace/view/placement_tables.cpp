#include "userspace/view/placement_tables.hpp"

#include "userspace/analysis/placement.hpp"
#include "userspace/view/common_columns.hpp"
#include "userspace/view/phrases.hpp"

namespace jvmscope::view {
namespace {

using enum Column::Place;

struct NodeShare {
  int32_t node;
  double share;
};

struct SpaceRow {
  int32_t pid;
  analysis::SpacePlacement space;
  bool is_part;
  std::vector<NodeShare> shares;
};

struct NodeRow {
  int32_t pid;
  records::NumaNode node;
};

std::string shares_text(const std::vector<NodeShare>& shares) {
  std::string text;
  for (const auto& [node, share] : shares) {
    if (share > 0) text += fmt::format("{}{}: {:.0f}%", text.empty() ? "" : ", ", node, 100 * share);
  }
  return text;
}

const Fields<SpaceRow>& space_fields() {
  using Row = const SpaceRow&;
  static const Fields<NodeShare> share_fields{
      {{"node", ""}, [](const NodeShare& part) { return int64_t{part.node}; }},
      {{"share", ""}, [](const NodeShare& part) { return part.share; }},
  };
  static const Fields<SpaceRow> fields{
      {{"pid", ""}, [](Row row) { return pid_cell(row.pid); }},
      {{"name", ""}, [](Row row) { return row.space.name; }},
      {{"", "SPACE", "", 0, left}, [](Row row) { return (row.is_part ? "  " : "") + row.space.name; }},
      {{"committed_bytes", "SIZE", "what the JVM has committed of the space"},
       [](Row row) { return Bytes{row.space.committed_bytes}; }},
      {{"resident_bytes", "RSS", "how much of that is in memory"},
       [](Row row) { return rounded_bytes(row.space.resident_bytes); }},
      {{"huge_share", ""}, [](Row row) { return cell_of<double>(row.space.huge_share()); }},
      {{"", "HUGE", "per cent of RSS that is in huge pages"},
       [](Row row) { return share_cell(row.space.huge_share()); }},
      {{"layout", "LAYOUT", "one_node, interleaved page by page, or spread in larger pieces", 0, left},
       [](Row row) { return row.space.layout() ? Cell(std::string(name_of(*row.space.layout()))) : Cell(); }},
      {{"nodes", "", "", 0, json_only},
       [](Row row) { return std::make_shared<const Table>("", Layout::rows, share_fields, row.shares); }},
      {{"", "NODES", "each node's part of RSS", 0, left}, [](Row row) { return shares_text(row.shares); }},
  };
  return fields;
}

const Fields<NodeRow>& node_fields() {
  using Row = const NodeRow&;
  static const Fields<NodeRow> fields{
      {{"pid", ""}, [](Row row) { return pid_cell(row.pid); }},
      {{"node", "NODE"}, [](Row row) { return int64_t{row.node.id()}; }},
      {{"cpus", "CPUS", "", 0, left}, [](Row row) { return row.node.cpus(); }},
      {{"allowed_cpus", "ALLOWED", "how many of the node's CPUs the JVM may use"},
       [](Row row) { return int64_t{row.node.allowed_cpus()}; }},
      {{"memory_bytes", "MEMORY"}, [](Row row) { return Bytes{row.node.memory_bytes()}; }},
      {{"java.cpu_ns", "JAVA", "how long the application's and the compilers' threads ran there"},
       [](Row row) { return Nanoseconds{row.node.java().cpu_ns()}; }},
      {{"java.migrations", "MOVES", "how often one of them came to a CPU there from another CPU"},
       [](Row row) { return row.node.java().migrations(); }},
      {{"java.node_migrations", "FAR", "how many of those came from another node"},
       [](Row row) { return row.node.java().node_migrations(); }},
      {{"gc.cpu_ns", "GC", "the same three for the GC threads and the VM thread"},
       [](Row row) { return Nanoseconds{row.node.gc().cpu_ns()}; }},
      {{"gc.migrations", "MOVES"}, [](Row row) { return row.node.gc().migrations(); }},
      {{"gc.node_migrations", "FAR"}, [](Row row) { return row.node.gc().node_migrations(); }},
  };
  return fields;
}

}  // namespace

std::vector<Table> placement_tables(int32_t pid, const records::Placement& placement) {
  const analysis::HeapPlacement heap = analysis::heap_placement_of(placement);
  std::vector<SpaceRow> spaces;
  const auto add = [&](const analysis::SpacePlacement& space, bool is_part) {
    SpaceRow& row = spaces.emplace_back(SpaceRow{pid, space, is_part, {}});
    for (int node = 0; node < placement.nodes_size() && space.resident_bytes > 0; ++node)
      row.shares.push_back({placement.nodes(node).id(), space.bytes_by_node[node] / *space.resident_bytes});
  };
  if (!placement.spaces().empty()) add(heap.heap, false);
  for (const analysis::SpacePlacement& generation : heap.generations) add(generation, true);
  if (heap.card_table) add(*heap.card_table, false);

  std::vector<NodeRow> nodes;
  for (const records::NumaNode& node : placement.nodes()) nodes.push_back({pid, node});
  return {titled(fmt::format("Memory of JVM {}, estimated from a sample of its pages", pid), "heap_space", Layout::rows,
                 space_fields(), std::move(spaces)),
          titled("Where its threads ran", "numa_node", Layout::rows, node_fields(), std::move(nodes))};
}

std::vector<const Column*> placement_columns() {
  std::vector<const Column*> columns = columns_of(space_fields());
  std::ranges::copy(columns_of(node_fields()), std::back_inserter(columns));
  return columns;
}

}  // namespace jvmscope::view
