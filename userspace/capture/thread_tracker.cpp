#include "userspace/capture/thread_tracker.hpp"

#include "userspace/capture/java_layout.hpp"

namespace jvmscope::capture {

void ThreadTracker::set_jvm(JvmTarget& jvm) {
  jvm_ = &jvm;
  revisit_all_ = true;
  if (threads_.empty()) return;
  // It has started under our eyes. A concurrent collector may soon move its threads' names out of reach for a while.
  records::ThreadIdentity unused;
  for (SlotIndex index = 0; index < kernel_.slots_used(); ++index) {
    const thread_slot slot = kernel_.read_slot(index);
    if (slot.jvm == jvm.index()) identify(index, slot.serial, unused);
  }
}

ThreadTracker::Thread& ThreadTracker::make_due(uint64_t serial) {
  Thread& thread = threads_[serial];
  if (!std::exchange(thread.due, true)) due_.push_back(serial);
  return thread;
}

void ThreadTracker::on_java_exit(const java_exit_event& event) {
  if (unannounced_.contains(event.serial)) return;
  Thread& thread = make_due(event.serial);
  thread.index = event.slot;
  thread.java.leave_jvm(event);
}

void ThreadTracker::on_exit(const thread_slot& slot) {
  if (unannounced_.erase(slot.serial) != 0) return;
  Thread& thread = make_due(slot.serial);
  thread.slot = slot;
  thread.exited = true;
}

void ThreadTracker::revisit_idle_threads(size_t count) {
  auto next = threads_.upper_bound(last_revisited_);
  for (size_t i = 0; i < std::min(count, threads_.size()); ++i, ++next) {
    if (next == threads_.end()) next = threads_.begin();
    make_due(last_revisited_ = next->first);
  }
}

void ThreadTracker::read_slots(bool complete) {
  complete_ = complete;
  revisit_idle_threads(std::exchange(revisit_all_, false) || complete ? threads_.size()
                                                                      : kernel_.options().revisits_per_sample);

  for (const uint64_t serial : due_) {
    Thread& thread = threads_[serial];
    if (thread.exited) continue;
    thread_slot slot = kernel_.read_slot(thread.index);
    if (slot.serial == serial && slot.vacant == 0 && slot.state == STATE_RUNNING) {
      kernel_.settle_running(slot.cpu);
      slot = kernel_.read_slot(thread.index);
    }
    thread.vacated = slot.serial != serial || slot.vacant != 0;
    if (slot.serial == serial) thread.slot = slot;
  }
}

void ThreadTracker::refresh(Thread& thread) {
  const symbolizer::Hotspot* hotspot = jvm_ != nullptr ? jvm_->hotspot() : nullptr;
  // Once a thread has exited, its stack and thread pointer go to the next one, so what is read counts only if it has
  // not.
  JavaThread java = thread.java;
  if (!thread.exited && hotspot == nullptr) java.refresh(thread.slot, nullptr, std::nullopt);
  if (!thread.exited && hotspot != nullptr) java.refresh(thread.slot, &hotspot->threads(), jvm_->still_epoch());
  const thread_slot now = kernel_.read_slot(thread.index);
  if (thread.exited || now.serial != thread.slot.serial || now.vacant != 0) {
    java = thread.java;
    java.name_from_afar(thread.slot, jvm_ != nullptr);
  }
  thread.java = std::move(java);

  if (hotspot != nullptr && !thread.java.has_object() && thread.java.name() == "VM Thread")
    jvm_->set_vm_thread(thread.slot.serial);

  // It blocked before the kernel side could tell one futex from another, or when a page that tells was not mapped.
  const bool is_guess = thread.slot.state == STATE_WAIT && (thread.slot.role != ROLE_JAVA || thread.slot.unread != 0);
  if (!is_guess || !thread.java.has_object()) return;
  const auto state = read_blocked_state(jvm_->memory(), jvm_->context().layout, {thread.slot.thread_pointer});
  if (state && kernel_.correct_state(thread.index, thread.slot, *state)) thread.slot.state = *state;
}

void ThreadTracker::write_sample(int64_t now_ns, bool process_exited, records::ThreadSample& sample) {
  if (process_exited) revisit_idle_threads(threads_.size());
  sample.set_complete(complete_);
  unannounced_.clear();
  for (const uint64_t serial : std::exchange(due_, {})) {
    Thread& thread = threads_[serial];
    thread.due = false;
    if (thread.slot.serial == 0 && !thread.vacated && !process_exited) {
      make_due(serial);  // It left the JVM after the slots were read, and was not known before.
      continue;
    }
    if (!thread.exited && (thread.vacated || process_exited)) {
      thread.exited = true;
      unannounced_.insert(serial);
    }
    if (thread.slot.serial != 0) write_thread(thread, now_ns, sample);

    const bool may_change_unseen =
        thread.slot.state <= STATE_THROTTLED || thread.counters.state() == records::SAFEPOINT;
    if (thread.exited) {
      // Its tid may be another's by now.
      if (const auto known = serials_.find(thread.slot.tid); known != serials_.end() && known->second == serial)
        serials_.erase(known);
      threads_.erase(serial);
    } else if (may_change_unseen) {
      make_due(serial);
    }
  }
  previous_sample_ns_ = now_ns;
}

void ThreadTracker::write_thread(Thread& thread, int64_t now_ns, records::ThreadSample& sample) {
  const thread_slot& slot = thread.slot;
  const JavaThread& java = thread.java;
  const uint8_t state_before = slot.state;
  if (thread.exited) {
    thread.java.exit(slot, jvm_ != nullptr);
  } else {
    refresh(thread);
  }

  const bool renamed =
      !thread.identity || thread.identity->first != java.name() || thread.identity->second != java.kind();
  const bool moved_on = thread.exited || slot.sequence != thread.sequence || slot.state != state_before ||
                        slot.state <= STATE_THROTTLED || slot.held_in != 0;
  if (!complete_ && !renamed && !moved_on && java.allocated_bytes() == thread.allocated_bytes) return;
  thread.sequence = slot.sequence;
  thread.allocated_bytes = java.allocated_bytes();
  if (!thread.identity) serials_[slot.tid] = slot.serial;
  if (renamed) thread.identity.emplace(java.name(), java.kind());
  const int64_t until_ns = thread.exited ? static_cast<int64_t>(slot.since_ns) : now_ns;
  thread.counters.update(slot, jvm_ != nullptr ? &jvm_->context() : nullptr, java.kind(), previous_sample_ns_,
                         until_ns);

  records::Thread& record = *sample.add_threads();
  record.set_serial(static_cast<int64_t>(slot.serial));
  if (renamed || complete_) {
    identify(thread.index, slot.serial, *record.mutable_identity());
    record.set_earlier_cpu_ns(static_cast<int64_t>(slot.earlier_cpu_ns));
  }
  record.mutable_states_ns()->Add(thread.counters.totals().begin(), thread.counters.totals().end());
  record.set_state(thread.counters.state());
  record.set_exited(thread.exited);
  if (thread.allocated_bytes) record.set_allocated_bytes(*thread.allocated_bytes);
  if (java.mounted()) {
    record.mutable_mounted()->set_id(java.mounted()->id);
    record.mutable_mounted()->set_name(java.mounted()->name);
  }
  record.set_voluntary_switches(slot.voluntary_switches);
  record.set_involuntary_switches(slot.involuntary_switches);
  if (kernel_.options().count_system_calls) record.set_system_calls(slot.system_calls);
  if (kernel_.options().count_signals) record.set_signals(slot.signals);
  if (CounterFeed* counters = kernel_.counters())
    counters->read(thread.index, slot.serial, thread.exited).write(*record.mutable_counts());
  record.set_cpu(slot.cpu);
  record.set_priority(slot.priority);
  thread.java.reported();
}

const std::string* ThreadTracker::name_of(int32_t tid) const {
  const auto serial = serials_.find(tid);
  const auto thread = serial == serials_.end() ? threads_.end() : threads_.find(serial->second);
  return thread != threads_.end() && thread->second.identity ? &thread->second.identity->first : nullptr;
}

bool ThreadTracker::identify(SlotIndex index, uint64_t serial, records::ThreadIdentity& identity) {
  const auto known = threads_.find(serial);
  const Thread* thread = known != threads_.end() ? &known->second : nullptr;
  // A Java name, once read, stands until the next sample: the event is older than anything that could be read now.
  if (thread == nullptr || (!thread->identity && !thread->java.has_object()) ||
      thread->java.kind() == records::NATIVE || thread->java.lacks_java_name()) {
    const thread_slot slot = kernel_.read_slot(index);
    // A vacant slot's thread is known by now, unless it has been reported already and is forgotten.
    if (thread == nullptr ? slot.serial != serial || slot.vacant != 0 : slot.serial != serial && !thread->exited)
      return false;
    Thread& fresh = make_due(serial);
    if (!fresh.exited) fresh.slot = slot;
    fresh.index = index;
    refresh(fresh);
    thread = &fresh;
  }
  identity.set_tid(thread->slot.tid);
  identity.set_name(thread->java.name());
  identity.set_kind(thread->java.kind());
  return true;
}

}  // namespace jvmscope::capture
