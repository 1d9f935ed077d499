#include "tests/support/safepoint_log.hpp"

#include <cstdio>
#include <fstream>

namespace jvmscope::tests {
namespace {

std::optional<double> number_after(const std::string& line, std::string_view label) {
  const size_t found = line.find(label);
  return found == std::string::npos ? std::nullopt : std::optional(std::stod(line.substr(found + label.size())));
}

// "GC(3) Pause Young (Normal) (G1 Evacuation Pause) 20M->3M(64M) 1.234ms"
// "[GC (Allocation Failure)  17472K->288K(63360K), 0.0012340 secs]"
void read_gc_pause(const std::string& line, LoggedSafepoint& safepoint) {
  const bool unified = line.ends_with("ms");
  const size_t time = line.rfind(' ', line.size() - (unified ? 1 : 7));
  // A young collection that is logged after a full one had that one inside it.
  if (unified && safepoint.gc_text.find("Pause Full") != std::string::npos &&
      line.find("Pause Young") != std::string::npos) {
    safepoint.gc_ns.reset();
  }
  safepoint.gc_text += line;
  safepoint.gc_ns = safepoint.gc_ns.value_or(0) + std::stod(line.substr(time)) * (unified ? 1e6 : 1e9);

  const size_t arrow = line.find("->");
  double before = 0;
  double after = 0;
  char before_unit = 0;
  char after_unit = 0;
  if (arrow == std::string::npos || std::sscanf(line.c_str() + line.rfind(' ', arrow), "%lf%c->%lf%c", &before,
                                                &before_unit, &after, &after_unit) != 4) {
    return;
  }
  const auto bytes = [](char unit) { return unit == 'K' ? 1 << 10 : 1 << 20; };
  if (!safepoint.heap_before) safepoint.heap_before = before * bytes(before_unit);
  safepoint.heap_after = after * bytes(after_unit);
  safepoint.heap_unit = std::max(bytes(before_unit), bytes(after_unit));
}

}  // namespace

Arguments safepoint_log_flags(const Jdk& jdk, const std::string& path) {
  if (jdk.release == 8) return {"-Xloggc:" + path, "-XX:+PrintGCApplicationStoppedTime"};
  return {"-Xlog:gc,safepoint:file=" + path + ":none"};
}

std::vector<LoggedSafepoint> read_safepoint_log(const std::string& path) {
  std::vector<LoggedSafepoint> safepoints;
  LoggedSafepoint next;
  std::ifstream log(path);
  std::string interrupted;
  for (std::string line; std::getline(log, line);) {
    line.insert(0, std::exchange(interrupted, {}));
    // On JDK 8, G1's marking thread may write its own line into the middle of a pause's.
    if (const size_t concurrent = line.find("[GC concurrent-"); concurrent != std::string::npos) {
      interrupted = line.substr(0, concurrent);
    } else if (line.starts_with("Entering safepoint region: ")) {
      next.operation = line.substr(line.rfind(' ') + 1);
    } else if (const auto stopped = number_after(line, "were stopped: ")) {
      next.total_ns = *stopped * 1e9;
      next.reach_ns = number_after(line, "Stopping threads took: ").value() * 1e9;
      safepoints.push_back(std::exchange(next, {}));
    } else if (line.starts_with("Safepoint \"")) {
      next.operation = line.substr(line.find('"') + 1, line.rfind('"') - line.find('"') - 1);
      next.total_ns = number_after(line, "Total: ").value();
      next.reach_ns = number_after(line, "Reaching safepoint: ").value();
      safepoints.push_back(std::exchange(next, {}));
    } else if (line.ends_with(" secs]") || (line.ends_with("ms") && line.find(" Pause ") != std::string::npos)) {
      read_gc_pause(line, next);
    }
  }
  return safepoints;
}

}  // namespace jvmscope::tests
