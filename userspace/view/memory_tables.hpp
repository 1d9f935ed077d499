// The tables and charts of `membench`. Latencies are nanoseconds a load, and bandwidths are bytes a second.
#pragma once

#include <array>

#include "userspace/view/size_plot.hpp"

namespace jvmscope::view {

struct MemoryMachine {
  std::string cpu_model;
  int64_t cpus;
  int64_t nodes;
  std::string vectors;
  std::vector<SizePlot::Boundary> caches;  // Of one CPU, innermost first.
};

/// One thread on a working set of one size.
struct SizeFigures {
  int64_t bytes;
  std::array<double, 3> latency;  // Sequential, strided and random, as is the next.
  std::array<double, 3> read;
  std::array<double, 3> sweep;  // By byte, by word and by vector.
  std::optional<double> cold_sweep;
};

struct ThreadFigures {
  int64_t threads;
  double read;
};

struct NodeFigures {
  int64_t cpu_node;
  int64_t memory_node;
  int64_t threads;
  double latency;
  double read;
};

struct PageFigures {
  bool huge;
  std::optional<double> huge_share;  // What the kernel made of the request.
  double latency;
  double read;
};

Table machine_line(const MemoryMachine& machine);

Table size_table(const MemoryMachine& machine, const std::vector<SizeFigures>& sizes);

/// None for a single size.
std::vector<Table> size_charts(const MemoryMachine& machine, const std::vector<SizeFigures>& sizes);

/// These were measured on `bytes` of memory.
Table thread_scaling_table(int64_t bytes, const std::vector<ThreadFigures>& threads);
Table node_table(int64_t bytes, const std::vector<NodeFigures>& pairs);
Table page_table(int64_t bytes, const std::vector<PageFigures>& pages);

}  // namespace jvmscope::view
