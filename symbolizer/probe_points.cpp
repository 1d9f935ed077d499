#include "symbolizer/probe_points.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "symbolizer/cheap_probe.hpp"

namespace jvmscope::symbolizer {
namespace {

constexpr std::array argument_registers{"rdi", "rsi", "rdx"};
constexpr uint8_t nop = 0x90;
constexpr uint64_t max_function_bytes = 1 << 16;

// Threads::remove calls it, and is itself inlined in some builds.
constexpr std::string_view thread_removal = "_ZN13ThreadService13remove_threadEP10JavaThread";
constexpr std::string_view collection_end = "_ZN15GCMemoryManager6gc_endE";
constexpr std::string_view phase_start = "_ZN7GCTimer23register_gc_phase_startE";

class Finder {
 public:
  Finder(const ElfFile& libjvm, ProbePoints& points) : libjvm_(libjvm), points_(points) {}

  /// Adds the function whose mangled name starts so, if there is one. `argument` counts from 0, `this` included.
  bool function(Moment moment, std::string_view prefix, std::optional<size_t> argument = std::nullopt) {
    const auto symbol = libjvm_.find_function(prefix);
    const auto offset = symbol ? libjvm_.file_offset_of(symbol->address) : std::nullopt;
    if (!offset) return false;
    const char* passed_in = argument_registers.at(argument.value_or(0));
    // ZGC's stalls are read from several registers, which only the entry is sure to have.
    const bool at_entry = moment == Moment::stall_end || moment == Moment::stall_end_with_timer;
    const size_t inside =
        at_entry ? 0 : cheapest_probe_offset(code_at(*offset, symbol->size), argument ? passed_in : "");
    points_.sites.push_back({moment, *offset + inside, {passed_in}});
    return true;
  }

  /// Adds each of that function's `ret` instructions.
  bool returns(Moment moment, std::string_view prefix) {
    const auto symbol = libjvm_.find_function(prefix);
    const auto offset = symbol ? libjvm_.file_offset_of(symbol->address) : std::nullopt;
    const auto found = offset ? return_offsets(code_at(*offset, symbol->size)) : std::vector<size_t>();
    for (const size_t inside : found) points_.sites.push_back({moment, *offset + inside, {argument_registers[0]}});
    return !found.empty();
  }

  /// Adds every site of a USDT probe, or none.
  bool probe(Moment moment, std::string_view provider, std::string_view name, bool needs_argument = false) {
    std::vector<ProbePoints::Site> sites;
    for (const ElfFile::ProbeSite& site : libjvm_.probe_sites(provider, name)) {
      const auto offset = libjvm_.file_offset_of(site.address);
      const auto operand = needs_argument ? parse_first_operand(site.arguments) : Operand{argument_registers[0]};
      // A note that is out of step with the code would put a breakpoint in the middle of an instruction.
      if (!offset || !operand || code_at(*offset, 1) != std::vector{nop}) return false;
      sites.push_back({moment, *offset, *operand});
    }
    points_.sites.insert(points_.sites.end(), sites.begin(), sites.end());
    return !sites.empty();
  }

  bool has_function(std::string_view prefix) const { return libjvm_.find_function(prefix).has_value(); }

 private:
  /// Empty if it cannot be read.
  std::vector<uint8_t> code_at(uint64_t file_offset, uint64_t size) const {
    std::vector<uint8_t> code(size <= max_function_bytes ? size : 0);
    const bool whole =
        pread(libjvm_.file().get(), code.data(), code.size(), static_cast<off_t>(file_offset)) == std::ssize(code);
    return whole ? code : std::vector<uint8_t>();
  }

  const ElfFile& libjvm_;
  ProbePoints& points_;
};

bool find_safepoints(Finder& find, ProbePoints& points) {
  using enum Moment;
  if (find.probe(safepoint_begin, "hs_private", "safepoint__begin")) {
    points.tier = Tier::usdt;
  } else if (find.function(safepoint_begin, "_ZN14RuntimeService22record_safepoint_beginE")) {
    points.tier = Tier::symbols;
  } else {
    return false;
  }

  // The probes pass only a name, which is not always the log's and cannot tell two requests of one kind apart.
  if (find.function(operation_begin, "_ZN12VM_Operation8evaluateEv", 0)) {
    find.function(request, "_ZN8VMThread7executeEP12VM_Operation", 0);
  } else if (find.probe(named_operation_begin, "hotspot", "vmops__begin", true)) {
    find.probe(request, "hotspot", "vmops__request", true);
  }
  if (!find.probe(operation_end, "hotspot", "vmops__end"))
    find.function(operation_end, "_ZN20SafepointSynchronize3endEv");

  // Since JDK 13 the end is recorded only after the application has been woken and the log written, either of which
  // can take long. The function's argument is the true duration, which the probe inside it lacks.
  points.pass_durations = find.function(synchronized, "_ZN14RuntimeService29record_safepoint_synchronizedE", 0) &&
                          find.function(safepoint_end, "_ZN14RuntimeService20record_safepoint_endEl", 0);
  return points.pass_durations || find.probe(safepoint_end, "hs_private", "safepoint__end") ||
         find.function(safepoint_end, "_ZN14RuntimeService20record_safepoint_endE");
}

void find_phases(Finder& find) {
  using enum Moment;
  if (!find.function(pause_name, "_ZN17ConcurrentGCTimer23register_gc_pause_startE", 1)) {
    find.function(pause_name, "_ZN7GCTimer23register_gc_pause_startE", 1);
  }
  find.function(collected, collection_end);
  if (find.function(phase_end, "_ZN7GCTimer21register_gc_phase_endE")) {
    find.function(phase_begin, phase_start, 1);
  }
  if (find.function(concurrent_end, "_ZN17ConcurrentGCTimer26register_gc_concurrent_endE")) {
    find.function(concurrent_begin, "_ZN17ConcurrentGCTimer28register_gc_concurrent_startE", 1);
  } else if (find.function(concurrent_end, "_ZN18CMSPhaseAccountingD2E")) {
    find.function(concurrent_begin, "_ZN18CMSPhaseAccountingC2E", 2);
  }

  find.function(stall_end, "_ZNK18XStatCriticalPhase12register_endERK");
  find.function(stall_end, "_ZNK18ZStatCriticalPhase12register_endERK");
  find.function(stall_end_with_timer, "_ZNK18ZStatCriticalPhase12register_endEP17ConcurrentGCTimer");
  find.function(allocation_failure, "_ZN23ShenandoahControlThread20handle_alloc_failureE");
  find.function(allocation_failure, "_ZN20ShenandoahController20handle_alloc_failureE");
  find.function(pacing, "_ZN15ShenandoahPacer4waitE");
}

// These come after G1 has released its allocation regions, and before it frees any. False unless both kinds are found.
bool find_g1_evacuations(Finder& find, Moment moment) {
  const bool young = find.function(moment, "_ZN15G1CollectionSet31finalize_initial_collection_setE") ||
                     find.function(moment, "_ZN15G1CollectionSet19finalize_young_partE") ||
                     find.function(moment, "_ZN17G1CollectorPolicy13finalize_csetE");
  const bool full = find.function(moment, "_ZN15G1FullCollector7collectE") ||
                    find.function(moment, "_ZN11G1MarkSweep19invoke_at_safepointE");
  return young && full;
}

// These tell JFR, and are called even if it is off. JDK 8 has the second name of each.
std::vector<ProbePoints::Site> find_slow_allocations(const ElfFile& libjvm, Moment in_new_tlab, Moment outside_tlab) {
  ProbePoints points;
  Finder find(libjvm, points);
  find.function(in_new_tlab, "_ZN11AllocTracer27send_allocation_in_new_tlabE");
  find.function(in_new_tlab, "_ZN11AllocTracer33send_allocation_in_new_tlab_eventE");
  find.function(outside_tlab, "_ZN11AllocTracer28send_allocation_outside_tlabE");
  find.function(outside_tlab, "_ZN11AllocTracer34send_allocation_outside_tlab_eventE");
  // The kernel emulates the `push` that follows an `endbr64`, but would step through that, at four times the cost.
  constexpr uint32_t endbr64 = 0xFA1E0FF3;
  for (ProbePoints::Site& site : points.sites) {
    uint32_t code = 0;
    const bool read = pread(libjvm.file().get(), &code, sizeof code, static_cast<off_t>(site.file_offset)) > 0;
    if (read && code == endbr64) site.file_offset += sizeof code;
  }
  return points.sites;
}

void find_g1(Finder& find, ProbePoints& points) {
  using enum Moment;
  find_g1_evacuations(find, heap_counted);

  // JDK 8, whose `print` takes the pause's time, calls it only when it logs.
  const bool prints_on_request = find.has_function("_ZN14G1GCPhaseTimes5printEd");
  find.function(g1_timer, prints_on_request ? "_ZN14G1GCPhaseTimes13note_gc_startE" : "_ZN14G1GCPhaseTimes5printE", 0);
  points.g1_phases_offset = prints_on_request ? 8 : 24;
  // A short name went in front of the title in JDK 14, when merging heap roots was new too.
  points.g1_title_offset = find.has_function("_ZN8G1RemSet16merge_heap_rootsE") ? 24 : 16;
}

}  // namespace

std::optional<Operand> parse_first_operand(std::string_view arguments) {
  std::string_view text = arguments.substr(0, arguments.find(' '));
  if (!text.starts_with("8@")) return std::nullopt;
  text.remove_prefix(2);

  Operand operand;
  if (text.ends_with(')')) {
    const char* bracket = std::from_chars(text.begin(), text.end(), operand.displacement.emplace()).ptr;
    if (*bracket != '(') return std::nullopt;
    text = {bracket + 1, text.end() - 1};
  }
  if (!text.starts_with("%r") || text == "%rip" || text.find(',') != std::string_view::npos) return std::nullopt;
  operand.register_name = text.substr(1);
  return operand;
}

bool ProbePoints::has(Moment moment) const {
  return std::ranges::find(sites, moment, &Site::moment) != sites.end();
}

ProbePoints find_probe_points(const ElfFile& libjvm) {
  ProbePoints points;
  Finder find(libjvm, points);
  if (find_safepoints(find, points)) {
    find_phases(find);
    find_g1(find, points);
  } else {
    points = {};
  }
  find.function(Moment::thread_exit, thread_removal, 0);
  return points;
}

std::vector<ProbePoints::Site> find_allocation_points(const ElfFile& libjvm) {
  return find_slow_allocations(libjvm, Moment::allocation, Moment::allocation);
}

Result<std::vector<ProbePoints::Site>> find_census_points(const ElfFile& libjvm, Collector collector,
                                                          bool refilled_inline) {
  using enum Moment;
  ProbePoints points;
  Finder find(libjvm, points);
  points.sites = find_slow_allocations(libjvm, tlab_taken, tlab_bypassed);
  const bool sees_collections = collector == Collector::g1
                                    ? find_g1_evacuations(find, evacuation)
                                    : find.function(heap_made_parsable, "_ZN13CollectedHeap18ensure_parsabilityEb", 1);
  const bool sees_floor = !refilled_inline || find.function(eden_emptied, collection_end);
  find.function(full_collection_phase, phase_start, 1);
  find.function(jvm_ending, "_Z11before_exitP10JavaThread");
  if (!points.has(tlab_taken) || !points.has(tlab_bypassed) || !sees_collections || !sees_floor ||
      !find.function(tlab_given_up, thread_removal, 0))
    return fail("this libjvm.so lacks the symbols for it, which --since-gc and --heap do without");
  if (find.has_function("_ZN11AllocTracer34send_allocation_outside_tlab_eventE11KlassHandlem"))
    return fail("a JDK 8 without Flight Recorder does not say where it puts objects, but --since-gc and --heap work");
  return points.sites;
}

std::vector<ProbePoints::Site> find_card_scan_points(const ElfFile& libjvm, Collector collector) {
  constexpr std::array parallel{"_ZN11PSCardTable26scavenge_contents_parallelE",
                                "_ZN18CardTableExtension26scavenge_contents_parallelE"};
  constexpr std::array serial_or_cms{"_ZN11CardTableRS22scan_old_to_young_refsE",
                                     "_ZN11CardTableRS29younger_refs_in_space_iterateE"};
  ProbePoints points;
  Finder find(libjvm, points);
  for (const char* prefix : collector == Collector::parallel ? parallel : serial_or_cms) {
    if (find.returns(Moment::card_scan_end, prefix) && find.function(Moment::card_scan_begin, prefix)) break;
  }
  return points.sites;
}

bool shares_large_arrays(const ElfFile& libjvm) {
  return libjvm.find_function("_ZN11PSCardTable12pre_scavengeE").has_value();
}

}  // namespace jvmscope::symbolizer
