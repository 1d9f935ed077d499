#include "userspace/render/prometheus.hpp"

#include <fmt/compile.h>

#include <algorithm>

#include "userspace/render/terminal_text.hpp"

namespace jvmscope::render {
namespace {

// A scrape is often read in a terminal, so control characters are spelled out, although the format allows them.
void append_value(std::string_view value, std::string& out) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(value, is_plain)) {
    out += value;
    return;
  }
  // What already looks spelled out is told apart first: two series of one name would spoil the scrape.
  std::string distinct;
  for (size_t i = 0; i < value.size(); ++i)
    distinct.append(value.substr(i).starts_with("\\u") ? "\\u005c" : value.substr(i, 1));
  for (const char c : printable(distinct)) {
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
}

void append_labels(const view::Labels& labels, std::string& out) {
  for (const auto& [name, value] : labels) {
    if (out.back() != '{') out += ',';
    out.append(name).append("=\"");
    append_value(value, out);
    out += '"';
  }
}

}  // namespace

std::string prometheus_text(const std::vector<view::Metric>& metrics) {
  std::string out;
  for (const view::Metric& metric : metrics) {
    if (metric.samples.empty()) continue;
    fmt::format_to(std::back_inserter(out), "# HELP {0} {1}\n# TYPE {0} {2}\n", metric.name, metric.help, metric.type);
    for (const view::Metric::Sample& sample : metric.samples) {
      out.append(metric.name).append(sample.suffix);
      if (sample.jvm || !sample.labels.empty()) {
        out += '{';
        if (sample.jvm) append_labels(*sample.jvm, out);
        append_labels(sample.labels, out);
        out += '}';
      }
      fmt::format_to(std::back_inserter(out), FMT_COMPILE(" {}\n"), sample.value);
    }
  }
  return out;
}

}  // namespace jvmscope::render
