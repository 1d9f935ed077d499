// Metrics in Prometheus's text format.
#pragma once

#include "userspace/view/metrics.hpp"

namespace jvmscope::render {

inline constexpr const char* prometheus_content_type = "text/plain; version=0.0.4; charset=utf-8";

std::string prometheus_text(const std::vector<view::Metric>& metrics);

}  // namespace jvmscope::render
