// The totals of a host as metrics. Where Prometheus's Java client has one of the same meaning, its name is used.
#pragma once

#include <string>
#include <vector>

#include "userspace/analysis/host_totals.hpp"

namespace jvmscope::view {

using Labels = std::vector<std::pair<std::string_view, std::string>>;

struct Metric {
  struct Sample {
    std::shared_ptr<const Labels> jvm;  // Those that say whose it is, if it is a JVM's.
    Labels labels;
    double value;
    std::string_view suffix{};  // Of a part of a histogram or summary.
  };

  std::string_view name;
  std::string_view type;
  std::string_view help;
  std::vector<Sample> samples{};
};

/// What jvmscope itself takes.
struct OwnCost {
  Duration cpu;
  int64_t resident_bytes;
};

std::vector<Metric> host_metrics(const analysis::HostTotals& totals, const OwnCost& cost);

}  // namespace jvmscope::view
