// Gathers the events of one JVM's safepoints and of its collector, and makes records of them.
#pragma once

#include <deque>
#include <variant>

#include "userspace/capture/cards/scan_tasks.hpp"
#include "userspace/capture/counters/pause_counts.hpp"
#include "userspace/capture/pause_decoder.hpp"
#include "userspace/capture/pause_lanes.hpp"
#include "userspace/capture/pause_phases.hpp"
#include "userspace/capture/sampling/jvm_sampler.hpp"
#include "userspace/records/record.pb.h"

namespace jvmscope::capture {

class PauseRecorder {
 public:
  /// Takes a record without its process and time, and its time on the monotonic clock.
  using Emit = std::function<void(records::Record&, int64_t)>;

  PauseRecorder(Pid pid, symbolizer::KernelSymbols& kernel_symbols) : pid_(pid), kernel_symbols_(kernel_symbols) {}

  /// Takes any event of pause_events.h that has an origin.
  void add(event_type type, std::span<const std::byte> bytes);
  void add(const tenancy_event& tenancy);
  void add(std::vector<ReachSample> samples);

  /// Emits what is complete. Threads are named only now, so that the exits that followed in the ring are known.
  void flush(PauseDecoder& decoder, const PauseLanes::Identify& identify, const Emit& emit);

  /// Emits what is known of a safepoint that has gone on for long: once as a notice, and `last` as a pause.
  void report_unfinished(const jvm_context& jvm, int64_t now_ns, bool last, PauseDecoder& decoder,
                         const PauseLanes::Identify& identify, const Emit& emit);

 private:
  struct Evidence {
    uint32_t epoch = 0;
    size_t events = 0;
    PauseLanes lanes;
    PausePhases phases;
    ScanTasks scan;
    PauseCounts counts;
  };

  struct Safepoint {
    safepoint_event event;
    Evidence evidence;
  };

  struct ConcurrentPhase {
    phase_event begin;
    phase_event end;
  };

  /// Null if the pause has too much of it.
  Evidence* evidence_for(const event_origin& origin);
  void add_concurrent(const phase_event& mark);
  records::Block describe(const block_event& block);
  void add_stack(uint64_t serial, const safepoint_event& safepoint, records::Straggler& straggler) const;
  void add_limits(records::Pause& pause) const;
  void emit_safepoint(Safepoint& safepoint, PauseDecoder& decoder, const PauseLanes::Identify& identify,
                      const Emit& emit) const;

  Pid pid_;
  symbolizer::KernelSymbols& kernel_symbols_;
  std::deque<ReachSample> reach_samples_;
  Evidence evidence_;
  uint32_t noticed_epoch_ = 0;
  std::optional<std::vector<symbolizer::Mapping>> mapped_files_;  // Read at most once between flushes.
  std::map<uint64_t, std::vector<phase_event>> open_concurrent_;  // By serial.
  std::deque<std::variant<Safepoint, ConcurrentPhase, stall_event>> complete_;
};

}  // namespace jvmscope::capture
