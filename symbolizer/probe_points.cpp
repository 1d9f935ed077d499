#include "symbolizer/probe_points.hpp"

namespace jvmscope::symbolizer {
namespace {

bool exists(const ProbePoint& point) {
  return !std::holds_alternative<std::monostate>(point);
}

ProbePoint first_of(const ProbePoint& preferred, const ProbePoint& other) {
  return exists(preferred) ? preferred : other;
}

}  // namespace

ProbePoints find_probe_points(const ElfFile& libjvm) {
  const auto probe = [&](const char* provider, const char* name) {
    return libjvm.has_probe(provider, name) ? ProbePoint(UsdtProbe{provider, name}) : ProbePoint();
  };
  const auto function = [&](std::string_view prefix) {
    const auto symbol = libjvm.find_function(prefix);
    const auto offset = symbol ? libjvm.file_offset_of(symbol->address) : std::nullopt;
    return offset ? ProbePoint(FunctionEntry{*offset}) : ProbePoint();
  };

  ProbePoints points;
  points.thread_exit = function("_ZN7Threads6removeEP10JavaThread");
  points.safepoint_begin =
      first_of(probe("hs_private", "safepoint__begin"), function("_ZN14RuntimeService22record_safepoint_beginE"));
  points.synchronized = function("_ZN14RuntimeService29record_safepoint_synchronizedE");
  points.operation_begin = first_of(probe("hotspot", "vmops__begin"), function("_ZN12VM_Operation8evaluateEv"));
  points.operation_end = first_of(probe("hotspot", "vmops__end"), function("_ZN20SafepointSynchronize3endEv"));

  // Since JDK 13 the end is recorded only after the application has been woken and the log written, either of which
  // can take long. The function's argument is the true duration, which the probe inside it lacks.
  const ProbePoint end_with_duration = function("_ZN14RuntimeService20record_safepoint_endEl");
  points.pass_durations = exists(end_with_duration) && exists(points.synchronized);
  points.safepoint_end = points.pass_durations ? end_with_duration
                                               : first_of(probe("hs_private", "safepoint__end"),
                                                          function("_ZN14RuntimeService20record_safepoint_endE"));

  if (exists(points.safepoint_begin) && exists(points.safepoint_end)) {
    points.tier = std::holds_alternative<UsdtProbe>(points.safepoint_begin) ? Tier::usdt : Tier::symbols;
    return points;
  }
  ProbePoints without_pauses;
  without_pauses.thread_exit = points.thread_exit;
  return without_pauses;
}

}  // namespace jvmscope::symbolizer
