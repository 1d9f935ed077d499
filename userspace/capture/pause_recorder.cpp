#include "userspace/capture/pause_recorder.hpp"

#include <sys/syscall.h>

#include <algorithm>

#include "userspace/base/text.hpp"
#include "userspace/capture/kernel_side.hpp"
#include "userspace/host/cgroup.hpp"

namespace jvmscope::capture {
namespace {

// A pause of a minute with 64 workers that spin and yield has a few hundred thousand.
constexpr size_t max_events_per_pause = 250'000;
// Shorter than this, an open safepoint is just a pause in progress, or the one in which a JVM exits.
constexpr int64_t stuck_after_ns = 1'000'000'000;

constexpr size_t max_reach_samples = 1'000;
constexpr size_t max_concurrent_depth = 8;

constexpr std::array calls_on_a_file{SYS_read,  SYS_write, SYS_pread64,   SYS_pwrite64,  SYS_readv, SYS_writev,
                                     SYS_fsync, SYS_close, SYS_fdatasync, SYS_ftruncate, SYS_lseek, SYS_fallocate};

bool has_activity(const records::Pause& pause, records::Stretch::Activity activity) {
  const auto in_lane = [&](const records::PauseThread& lane) {
    return std::ranges::find(lane.stretches(), activity, &records::Stretch::activity) != lane.stretches().end();
  };
  return std::ranges::any_of(pause.threads(), in_lane) || in_lane(pause.straggler().thread());
}

void write_concurrent(const phase_event& begin, const phase_event& end, records::ConcurrentPhase& phase) {
  // CMS in JDK 8 calls its phases just "mark" and "sweep".
  std::string name = valid_utf8(text_of(begin.name));
  if (!name.empty() && std::islower(static_cast<unsigned char>(name.front())) != 0) {
    name.front() = static_cast<char>(std::toupper(name.front()));
    name = "Concurrent " + name;
  }
  phase.set_name(name);
  phase.set_duration_ns(static_cast<int64_t>(end.time_ns - begin.time_ns));
  phase.set_cpu_ns(std::max<int64_t>(static_cast<int64_t>(end.concurrent_cpu_ns - begin.concurrent_cpu_ns), 0));
}

void write_stall(const stall_event& event, const PauseLanes::Identify& identify, records::AllocationStall& stall) {
  stall.set_duration_ns(static_cast<int64_t>(event.duration_ns));
  stall.set_name(event.kind == STALL_PACING ? "Pacing" : "Allocation Stall");
  if (!identify(event.origin, *stall.mutable_thread())) stall.clear_thread();
}

}  // namespace

PauseRecorder::Evidence* PauseRecorder::evidence_for(const event_origin& origin) {
  if (evidence_.epoch != origin.epoch) {
    // An event can be overtaken in the ring by the end of its safepoint, and even by the next one's first.
    if (static_cast<int32_t>(origin.epoch - evidence_.epoch) < 0 || origin.epoch % 2 == 0) return nullptr;
    evidence_ = {};
    evidence_.epoch = origin.epoch;
  }
  return ++evidence_.events <= max_events_per_pause ? &evidence_ : nullptr;
}

void PauseRecorder::add(event_type type, std::span<const std::byte> bytes) {
  const auto origin = copy_of<event_origin>(bytes);
  if (type == EVENT_SAFEPOINT) {
    evidence_for(origin);
    complete_.emplace_back(Safepoint{copy_of<safepoint_event>(bytes), std::exchange(evidence_, {})});
    evidence_.epoch = origin.epoch + 1;
  } else if (type == EVENT_STALL) {
    // ZGC passes the same probe for its waits on relocation and on JNI, which are no want of memory.
    const auto stall = copy_of<stall_event>(bytes);
    if (stall.kind != STALL_NAMED || text_of(stall.name) == "Allocation Stall") complete_.emplace_back(stall);
  } else if (type == EVENT_PHASE && copy_of<phase_event>(bytes).mark >= MARK_CONCURRENT_BEGIN) {
    add_concurrent(copy_of<phase_event>(bytes));
  } else if (Evidence* evidence = evidence_for(origin)) {
    if (type == EVENT_SPAN) evidence->lanes.add(copy_of<span_event>(bytes));
    if (type == EVENT_BLOCK) evidence->lanes.add(origin.serial, describe(copy_of<block_event>(bytes)));
    if (type == EVENT_PHASE) evidence->phases.add(copy_of<phase_event>(bytes));
    if (type == EVENT_WORKER_TIMES) evidence->phases.add(copy_of<worker_times_event>(bytes));
    if (type == EVENT_WORKER_TIMES) evidence->scan.add(copy_of<worker_times_event>(bytes));
    if (type == EVENT_CARD_SCAN) evidence->scan.add(copy_of<card_scan_event>(bytes));
    if (type == EVENT_COUNTERS) evidence->counts.add(copy_of<counters_event>(bytes));
  }
}

void PauseRecorder::add(const tenancy_event& tenancy) {
  // Until one of its threads has changed state, none can be waiting for a CPU.
  if (evidence_.epoch % 2 != 0 && ++evidence_.events <= max_events_per_pause) evidence_.lanes.add(tenancy);
}

void PauseRecorder::add(std::vector<ReachSample> samples) {
  std::ranges::move(samples, std::back_inserter(reach_samples_));
  // A safepoint can take for ever to reach.
  while (reach_samples_.size() > max_reach_samples) reach_samples_.pop_front();
}

void PauseRecorder::add_concurrent(const phase_event& mark) {
  std::vector<phase_event>& open = open_concurrent_[mark.origin.serial];
  if (mark.mark == MARK_CONCURRENT_BEGIN) {
    if (open.size() == max_concurrent_depth) open.clear();  // Their ends were lost.
    open.push_back(mark);
  } else if (!open.empty()) {
    complete_.emplace_back(ConcurrentPhase{open.back(), mark});
    open.pop_back();
  }
  if (open.empty()) open_concurrent_.erase(mark.origin.serial);
}

// Done at once: the descriptor may be closed later, or the JVM gone.
records::Block PauseRecorder::describe(const block_event& block) {
  records::Block described;
  for (const uint64_t address :
       std::span(block.stack).first(std::clamp<int64_t>(block.stack_size / 8, 0, MAX_KERNEL_FRAMES))) {
    const std::string_view name = kernel_symbols_.find(address).value_or("[unknown]");
    // The frames before this one are those of the tracing itself.
    if (name == "__schedule") described.clear_kernel_stack();
    described.add_kernel_stack(valid_utf8(name));
  }

  std::error_code gone;
  if (std::ranges::find(calls_on_a_file, block.system_call) != calls_on_a_file.end()) {
    const auto link = fmt::format("/proc/{}/fd/{}", number(pid_), static_cast<int>(block.argument));
    described.set_file(valid_utf8(std::filesystem::read_symlink(link, gone).native()));
  } else if (block.system_call < 0) {
    if (!mapped_files_) mapped_files_ = symbolizer::read_mappings(pid_).value_or(std::vector<symbolizer::Mapping>());
    const symbolizer::Address address{block.argument};
    for (const symbolizer::Mapping& mapping : *mapped_files_) {
      if (mapping.start <= address && address < mapping.end) described.set_file(valid_utf8(mapping.path));
    }
  }
  return described;
}

// Samples of one loop differ in the line of their leaf, so it is the most frequent method that picks the stack.
void PauseRecorder::add_stack(uint64_t serial, const safepoint_event& safepoint, records::Straggler& straggler) const {
  std::map<std::string_view, int> counts;
  const ReachSample* chosen = nullptr;
  int most = 0;
  for (const ReachSample& sample : reach_samples_) {
    const auto time_ns = static_cast<uint64_t>(sample.time_ns);
    if (sample.serial != serial || time_ns < safepoint.begin_ns || time_ns > safepoint.end_ns || sample.frames.empty())
      continue;
    straggler.set_samples(straggler.samples() + 1);
    const std::string_view leaf = sample.frames[sample.java_frame.value_or(0)];
    if (const int count = ++counts[leaf.substr(0, leaf.find('('))]; count > most) {
      most = count;
      chosen = &sample;
    }
  }
  if (chosen == nullptr) return;
  straggler.mutable_stack()->Add(chosen->frames.begin(), chosen->frames.end());
  if (chosen->java_frame) straggler.set_java_frame(*chosen->java_frame);
}

void PauseRecorder::add_limits(records::Pause& pause) const {
  const auto limit_for = [&](records::Stretch::Activity activity, std::string_view controller, auto read) {
    const auto place = has_activity(pause, activity) ? host::find_cgroup(pid_, controller) : std::nullopt;
    return place ? read(*place) : std::nullopt;
  };
  if (const auto quota = limit_for(records::Stretch::THROTTLED, "cpu", host::read_cpu_quota)) {
    pause.mutable_quota()->set_cgroup(valid_utf8(quota->cgroup));
    pause.mutable_quota()->set_cpus(quota->value);
  }
  if (const auto limit = limit_for(records::Stretch::RECLAIMING, "memory", host::read_memory_limit)) {
    pause.mutable_memory_limit()->set_cgroup(valid_utf8(limit->cgroup));
    pause.mutable_memory_limit()->set_bytes(static_cast<int64_t>(limit->value));
  }
}

void PauseRecorder::emit_safepoint(Safepoint& safepoint, PauseDecoder& decoder, const PauseLanes::Identify& identify,
                                   const Emit& emit) const {
  const safepoint_event& event = safepoint.event;
  records::Record record;
  records::Pause& pause = *record.mutable_pause();
  decoder.decode(event, pause);
  const auto end_ns = static_cast<int64_t>(event.end_ns);
  if (event.begin_ns == 0) return emit(record, end_ns);  // It is known from counters alone.

  const vm_operation& operation = event.operations[0];
  const event_origin requester{
      .type = 0, .jvm = 0, .epoch = 0, .slot = operation.requester_slot, .serial = operation.requester_serial};
  if (requester.serial == 0 || !identify(requester, *pause.mutable_requester())) pause.clear_requester();

  // Lanes with holes would give a wrong verdict.
  if (event.lost_details == 0 && safepoint.evidence.events <= max_events_per_pause) {
    safepoint.evidence.phases.write(event, pause);
    if (const uint64_t straggler = safepoint.evidence.lanes.write(event, identify, pause)) {
      add_stack(straggler, event, *pause.mutable_straggler());
    }
    safepoint.evidence.scan.write(event, identify, pause);
    safepoint.evidence.counts.write(event, identify, pause);
    add_limits(pause);
  }
  emit(record, std::clamp<int64_t>(static_cast<int64_t>(event.begin_ns) + pause.total_ns(), 0, end_ns));
}

void PauseRecorder::report_unfinished(const jvm_context& jvm, int64_t now_ns, bool last, PauseDecoder& decoder,
                                      const PauseLanes::Identify& identify, const Emit& emit) {
  safepoint_event event = jvm.safepoint;
  const uint32_t epoch = event.origin.epoch;
  const bool stuck =
      epoch % 2 != 0 && jvm.epoch == epoch && now_ns - static_cast<int64_t>(event.begin_ns) >= stuck_after_ns;
  if (!stuck || (std::exchange(noticed_epoch_, epoch) == epoch && !last)) return;

  event.end_ns = now_ns;
  if (event.reached_ns == 0) event.reached_ns = now_ns;
  event.synchronized_ns = event.operations_end_ns = 0;
  event.counts_after = event.counts_before;
  Safepoint so_far{event, evidence_.epoch == epoch ? evidence_ : Evidence()};
  emit_safepoint(so_far, decoder, identify, [&](records::Record& record, int64_t time_ns) {
    record.mutable_pause()->set_unfinished(true);
    if (event.operation_count == 0) record.mutable_pause()->clear_operation();
    if (!last) record.set_allocated_pause_so_far(record.release_pause());
    emit(record, time_ns);
  });
}

void PauseRecorder::flush(PauseDecoder& decoder, const PauseLanes::Identify& identify, const Emit& emit) {
  for (auto& item : std::exchange(complete_, {})) {
    records::Record record;
    if (auto* safepoint = std::get_if<Safepoint>(&item)) {
      emit_safepoint(*safepoint, decoder, identify, emit);
      std::erase_if(reach_samples_,
                    [&](const ReachSample& sample) { return std::cmp_less(sample.time_ns, safepoint->event.end_ns); });
    } else if (const auto* phase = std::get_if<ConcurrentPhase>(&item)) {
      write_concurrent(phase->begin, phase->end, *record.mutable_concurrent());
      emit(record, static_cast<int64_t>(phase->end.time_ns));
    } else if (const auto* stall = std::get_if<stall_event>(&item)) {
      write_stall(*stall, identify, *record.mutable_stall());
      emit(record, static_cast<int64_t>(stall->end_ns));
    }
  }
  mapped_files_.reset();
}

}  // namespace jvmscope::capture
