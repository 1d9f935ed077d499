// The places in a libjvm.so that mark the moments of a safepoint, of a collector's phases and of a thread's exit.
#pragma once

#include "symbolizer/elf_file.hpp"
#include "symbolizer/heap.hpp"

namespace jvmscope::symbolizer {

/// What a build offers to time its pauses with.
enum class Tier { usdt, symbols, counters };

/// Each with its argument, if it has one.
enum class Moment {
  thread_exit,  // The JavaThread, after its last allocation.
  allocation,   // The class of an object that did not fit in its TLAB.

  // Those of a census.
  tlab_taken,  // The class, the object, and the size of the TLAB or of the object, in their registers.
  tlab_bypassed,
  tlab_given_up,  // As for thread_exit.
  jvm_ending,
  evacuation,             // G1 has retired the TLABs, and has not yet moved anything.
  heap_made_parsable,     // Whether the TLABs are about to be retired.
  eden_emptied,           // As for collected.
  full_collection_phase,  // As for phase_begin.

  pause_name,  // A name, as for the two beginnings.
  phase_end,
  phase_begin,
  concurrent_end,
  concurrent_begin,
  stall_end,  // ZGC, with the arguments in their registers.
  stall_end_with_timer,
  allocation_failure,  // Shenandoah, as is the next.
  pacing,
  heap_counted,  // G1 has counted the regions that threads were allocating in.
  collected,     // A collection is over, and the allocation that it was for is yet to come.
  g1_timer,      // The G1GCPhaseTimes.
  card_scan_end,
  card_scan_begin,

  request,                // The operation's name or the operation itself, as for its beginning.
  safepoint_end,          // See `pass_durations`.
  operation_end,          // The application is still stopped.
  operation_begin,        // The VM_Operation.
  named_operation_begin,  // Its name.
  synchronized,           // See `pass_durations`.
  safepoint_begin,        // Attached last, so that a safepoint which is seen to begin passes all the others.
};

/// Where a value is: in a register, or in memory at a displacement from one.
struct Operand {
  std::string register_name;
  std::optional<int32_t> displacement{};

  bool operator==(const Operand&) const = default;
};

/// The first of a USDT probe's arguments. Nothing for a form other than "8@%r12" and "8@-88(%rbp)".
std::optional<Operand> parse_first_operand(std::string_view arguments);

struct ProbePoints {
  struct Site {
    Moment moment;
    uint64_t file_offset;
    Operand argument;

    bool operator==(const Site&) const = default;
  };

  Tier tier = Tier::counters;
  std::vector<Site> sites;

  /// `synchronized` and `safepoint_end` are passed the very durations that the JVM logs.
  bool pass_durations = false;

  // Where a G1GCPhaseTimes keeps its arrays of worker times, and where each of those keeps its title.
  uint32_t g1_phases_offset = 0;
  uint32_t g1_title_offset = 0;

  bool has(Moment moment) const;
};

ProbePoints find_probe_points(const ElfFile& libjvm);

/// Those of Moment::allocation, which only profiles need. None if the build has no symbols.
std::vector<ProbePoints::Site> find_allocation_points(const ElfFile& libjvm);

/// Fails, and says why, if the build lacks one that a census cannot do without.
Result<std::vector<ProbePoints::Site>> find_census_points(const ElfFile& libjvm, Collector collector,
                                                          bool refilled_inline);

/// The ends of the function in which one GC thread scans its share of the card table. None if the build has no symbols.
std::vector<ProbePoints::Site> find_card_scan_points(const ElfFile& libjvm, Collector collector);

/// Whether Parallel has the card scan of JDK-8310031, which came in JDK 22 and in updates of 17 and 21.
bool shares_large_arrays(const ElfFile& libjvm);

}  // namespace jvmscope::symbolizer
