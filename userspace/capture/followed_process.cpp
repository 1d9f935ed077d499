#include "userspace/capture/followed_process.hpp"

#include "userspace/base/text.hpp"

namespace jvmscope::capture {
namespace {

using namespace std::chrono_literals;

// How long a process is given to load libjvm.so, and a JVM to start, before it is taken for what it seems to be.
constexpr Duration start_up_time = 5s;

// A safepoint that was going on at the start, and still is after this long, is no ordinary pause.
constexpr Duration stuck_time = 500ms;

// A reader can join a recording, or get past damage, at each complete sample.
constexpr Duration complete_sample_period = 1min;

int32_t utc_offset_s() {
  const time_t now = time(nullptr);
  tm local{};
  localtime_r(&now, &local);
  return static_cast<int32_t>(local.tm_gmtoff);
}

}  // namespace

Result<std::unique_ptr<FollowedProcess>> FollowedProcess::create(KernelSide& kernel, Emitter& emitter, Pid pid) {
  const host::ProcessStat stat = TRY(host::read_stat(pid));
  std::unique_ptr<FollowedProcess> process(new FollowedProcess(kernel, emitter, pid));
  process->id_.set_pid(number(pid));
  process->id_.set_start_ns(emitter.calendar().from_boot(stat.started));
  process->command_ = stat.command;
  return process;
}

Result<> FollowedProcess::watch_for_exit() {
  pidfd_ = TRY(host::open_pidfd(pid_));
  return {};
}

Result<> FollowedProcess::expect_jvm(const std::optional<std::filesystem::path>& libjvm) {
  if (!jvm_) jvm_ = TRY(JvmTarget::create(kernel_, pid_));
  if (libjvm) jvm_->expect(*libjvm);
  return {};
}

bool FollowedProcess::is_starting() const {
  const Duration age(emitter_.calendar().from_monotonic(monotonic_ns()) - id_.start_ns());
  return jvm_ && jvm_->hotspot() == nullptr && !jvm_->is_foreign() && !exited_ && age < start_up_time;
}

Result<> FollowedProcess::look_for_jvm() {
  if (exited_) return {};
  if (!jvm_) {
    const auto mappings = symbolizer::read_mappings(pid_);
    if (!mappings || !symbolizer::find_libjvm(*mappings)) return {};
    TRY(expect_jvm(std::nullopt));
  }
  if (jvm_->hotspot() != nullptr || !jvm_->attach()) return {};
  threads_.set_jvm(*jvm_);
  if (kernel_.samples() != nullptr) sampler_ = JvmSampler::start(kernel_, pid_, *jvm_, threads_);
  if (kernel_.census() != nullptr) census_ = kernel_.census()->count(pid_, *jvm_);
  if (kernel_.options().cards) cards_ = CardWatch::start(kernel_, pid_, *jvm_);
  if (kernel_.options().placement && host::Topology::of_host())
    placement_.emplace(kernel_, *host::Topology::of_host(), pid_, *jvm_);
  description_due_ = true;
  return {};
}

void FollowedProcess::catch_up() {
  // If we were held up since, as by a full pipe, its pid may be another process's by now.
  exited_ = exited_ || (pidfd_ && host::has_exited(pidfd_));
  if (is_starting()) look_for_jvm();
  if (description_due_) emit_description();
}

records::Record FollowedProcess::new_record() const {
  records::Record record;
  *record.mutable_process() = id_;
  return record;
}

void FollowedProcess::emit_description() {
  records::Record record = new_record();
  records::Process& process = *record.mutable_description();
  process.set_awaits_end(true);
  process.set_utc_offset_s(utc_offset_s());
  process.set_host_cpus(static_cast<int32_t>(sysconf(_SC_NPROCESSORS_ONLN)));
  process.set_host_memory_bytes(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  process.set_huge_pages_always(host::huge_page_mode() == "always");
  if (kernel_.counters() != nullptr) kernel_.counters()->describe(process);
  process.set_command(valid_utf8(command_));
  if (const auto owner = host::read_owner(pid_); owner && !exited_) owner_ = *owner;
  if (owner_) {
    process.set_uid(owner_->uid);
    process.set_effective_uid(owner_->effective_uid);
    process.set_user(valid_utf8(host::user_name(owner_->uid)));
  }
  described_jvm_ = jvm_ && jvm_->has_libjvm() && !is_starting();
  if (described_jvm_) jvm_->describe(*process.mutable_jvm());
  const std::string unsampled = !sampler_   ? "stacks are not sampled: " + sampler_.error().message
                                : *sampler_ ? (*sampler_)->limitation()
                                            : "";
  const std::string uncounted = census_ ? "" : "allocations are not counted one by one: " + census_.error().message;
  for (const std::string& lack : {unsampled, uncounted}) {
    if (!described_jvm_ || lack.empty()) continue;
    std::string& limitation = *process.mutable_jvm()->mutable_limitation();
    limitation += (limitation.empty() ? "" : "; ") + valid_utf8(lack);
  }
  description_due_ = false;
  // Stamped with the earliest time that is in order: the pauses that are waiting to be drained come after it.
  emitter_.emit(record, followed_ns_);
}

void FollowedProcess::emit_pauses(Unfinished unfinished) {
  PauseDecoder* decoder = jvm_ ? jvm_->pause_decoder() : nullptr;
  // A pause that comes before its JVM has been described waits for that.
  if (decoder == nullptr || !described_jvm_) return;
  const auto identify = [this](const event_origin& origin, records::ThreadIdentity& identity) {
    return threads_.identify(origin.slot, origin.serial, identity);
  };
  if (sampler() != nullptr) pauses_.add(sampler()->take_reach_samples());
  const auto emit = [this](records::Record& record, int64_t time_ns) {
    *record.mutable_process() = id_;
    if (record.has_pause()) name_own_holders(*record.mutable_pause());
    if (cards_ && record.has_pause()) cards_->complete(*record.mutable_pause(), time_ns);
    emitter_.emit(record, time_ns);
  };
  pauses_.flush(*decoder, identify, emit);
  if (unfinished != Unfinished::wait) {
    pauses_.report_unfinished(jvm_->context(), sampled_ns_, unfinished == Unfinished::close, *decoder, identify, emit);
  }
  if (unfinished != Unfinished::wait && Duration(sampled_ns_ - followed_ns_) >= stuck_time) notice_unseen_safepoint();
  if (const int64_t merged = decoder->take_merged_count())
    emit_loss("safepoints, each added to the one beside it", merged, 0);
}

// The kernel knows only the beginning of a long name.
void FollowedProcess::name_own_holders(records::Pause& pause) const {
  for (records::CpuHolder& holder : *pause.mutable_holders()) {
    if (holder.pid() != number(pid_) || holder.thread().size() + 1 < sizeof(thread_slot::comm)) continue;
    if (const std::string* name = threads_.name_of(holder.tid())) holder.set_thread(*name);
  }
}

void FollowedProcess::notice_unseen_safepoint() {
  const auto holdup = noticed_unseen_safepoint_ ? std::nullopt : jvm_->unseen_safepoint();
  if (!holdup) return;
  noticed_unseen_safepoint_ = true;
  records::Record record = new_record();
  records::Loss& loss = *record.mutable_loss();
  loss.set_what("safepoints that began before the watch");
  loss.set_count(1);
  loss.set_first(std::string(*holdup));
  loss.set_hides_pauses(true);
  emitter_.emit(record, sampled_ns_);
}

void FollowedProcess::prepare_sample() {
  // Only an exit that is noticed before the events are drained may end it, or its last ones would be left in the rings.
  stat_ = host::read_stat(pid_);
  exited_ = exited_ || !stat_ || stat_->zombie || emitter_.calendar().from_boot(stat_->started) != id_.start_ns();

  const int64_t now_ns = monotonic_ns();
  // A JVM that starts slowly is tried again for ever, and any other process only while it is young.
  if (jvm_ || Duration(now_ns - followed_ns_) < 2 * start_up_time) look_for_jvm();
  const bool complete = complete_sample_ns_ == 0 || Duration(now_ns - complete_sample_ns_) >= complete_sample_period;
  const bool repeats = complete && complete_sample_ns_ != 0;
  if (complete) complete_sample_ns_ = now_ns;
  if (repeats) description_due_ = true;
  if (repeats && jvm_) jvm_->map_constants();
  threads_.read_slots(complete);
}

bool FollowedProcess::emit_sample(int64_t now_ns, bool baseline) {
  if (!exited_ && std::exchange(command_, stat_->command) != stat_->command) description_due_ = true;
  if (jvm_ && jvm_->was_replaced() && !std::exchange(described_replacement_, true)) description_due_ = true;
  if (description_due_ || (jvm_ && jvm_->has_libjvm() && !is_starting() && !described_jvm_)) emit_description();
  sampled_ns_ = now_ns;
  emit_pauses(Unfinished::notice);
  emit_memory(now_ns, false);
  emit_census(now_ns, false);

  if (!exited_) {
    records::Record record = new_record();
    records::ProcessSample& sample = *record.mutable_sample();
    sample.set_virtual_bytes(stat_->virtual_bytes);
    sample.set_resident_bytes(stat_->resident_bytes);
    if (const auto cpu = host::read_cpu_time(pid_)) sample.set_cpu_ns(cpu->count());
    std::array<double, 3> loads{};
    if (getloadavg(loads.data(), loads.size()) > 0) sample.mutable_load_averages()->Add(loads.begin(), loads.end());
    if (jvm_) jvm_->sample(sample);
    if (kernel_.counters() != nullptr) kernel_.counters()->sample(sample);
    emitter_.emit(record, now_ns);
  }

  records::Record record = new_record();
  record.mutable_threads()->set_baseline(baseline);
  threads_.write_sample(now_ns, exited_, *record.mutable_threads());
  emitter_.emit(record, now_ns);
  return !exited_;
}

void FollowedProcess::emit_memory(int64_t now_ns, bool last) {
  records::Record record = new_record();
  const bool due = last || (placement_ && placement_->is_due(now_ns));
  if (placement_ && due) {
    *record.mutable_placement() = placement_->look(now_ns, exited_);
    emitter_.emit(record, now_ns);
  }
  // The limit is repeated for a reader that has only the later part of a recording.
  if (cards_ && last) cards_->finish(exited_);
  if (const auto limit = cards_ ? cards_->take_limit(due) : std::nullopt) {
    *record.mutable_sweep_limit() = *limit;
    emitter_.emit(record, now_ns);
  }
}

void FollowedProcess::emit_census(int64_t now_ns, bool last) {
  if (!census_ || !*census_) return;
  records::Record record = new_record();
  *record.mutable_census() = last ? (*census_)->finish() : (*census_)->take_record();
  emitter_.emit(record, now_ns);
}

void FollowedProcess::emit_stacks(int64_t now_ns, bool last) {
  if (sampler() == nullptr) return;
  sampler()->flush(now_ns, last, [&](records::Record& record) {
    *record.mutable_process() = id_;
    emitter_.emit(record, now_ns);
  });
}

void FollowedProcess::emit_loss(std::string_view what, int64_t count, int64_t now_ns) {
  records::Record record = new_record();
  record.mutable_loss()->set_what(std::string(what));
  record.mutable_loss()->set_count(count);
  emitter_.emit(record, now_ns);
}

void FollowedProcess::emit_end(bool exited, int64_t now_ns) {
  emit_census(now_ns, true);
  emit_pauses(Unfinished::close);
  emit_stacks(now_ns, true);
  emit_memory(now_ns, true);
  records::Record record = new_record();
  record.mutable_end()->set_exited(exited);
  emitter_.emit(record, now_ns);
}

}  // namespace jvmscope::capture
