#include "userspace/import/timeline.hpp"

#include <algorithm>

namespace jvmscope::import {
namespace {

using records::Process;
using records::Record;

constexpr int64_t millisecond = 1'000'000;
constexpr int64_t second = 1000 * millisecond;

// One safepoint holds four collections at most: a young one, and full ones of rising thoroughness.
constexpr size_t max_held_collections = 8;
constexpr size_t max_held_records = 4096;
constexpr int max_flags = 256;

}  // namespace

void set_text(std::string& field, std::string_view text, size_t limit) {
  if (field == text) return;
  field = text.substr(0, limit);
  std::ranges::replace_if(field, [](char c) { return c < ' ' || c > '~'; }, '?');
}

Record& Timeline::Pool::next() {
  if (used == records.size()) records.push_back(std::make_unique<Record>());
  return *records[used++];
}

Timeline::Timeline() : draft_(std::make_unique<Record>()) {
  clear_draft();
}

void Timeline::enter_file(std::string name) {
  file_ = std::move(name);
  line_ = 0;
}

bool Timeline::belongs_to_another_run(const Stamp& stamp) const {
  if (clock_ == Process::NONE) return true;
  if (stamp.uptime_ns && last_stamp_.uptime_ns) {
    const int64_t slack = std::clamp(*last_stamp_.uptime_ns / 2, 10 * millisecond, second);
    if (*stamp.uptime_ns < *last_stamp_.uptime_ns - slack) return true;
    // A later file of a later run: the uptime went on, and the date went much further.
    return stamp.date_ns && uptime_zero_ns_ &&
           std::abs(*stamp.date_ns - *stamp.uptime_ns - *uptime_zero_ns_) > 600 * second;
  }
  return stamp.date_ns && last_stamp_.date_ns && *stamp.date_ns < *last_stamp_.date_ns - 60 * second;
}

int64_t Timeline::advance(const Stamp& stamp) {
  if (stamp.empty()) return now_ns_;
  if (belongs_to_another_run(stamp)) end_run();
  last_stamp_ = stamp;
  if (stamp.date_ns && stamp.uptime_ns) uptime_zero_ns_ = *stamp.date_ns - *stamp.uptime_ns;
  return now_ns_ = time_of(stamp);
}

int64_t Timeline::time_of(const Stamp& stamp) {
  if (!clock_ && !stamp.empty()) choose_clock(stamp);
  if (clock_ == Process::UNIX) {
    if (stamp.date_ns) return *stamp.date_ns;
    if (stamp.uptime_ns && uptime_zero_ns_) return *uptime_zero_ns_ + *stamp.uptime_ns;
  }
  return clock_ == Process::UPTIME ? stamp.uptime_ns.value_or(now_ns_) : now_ns_;
}

void Timeline::choose_clock(const Stamp& stamp) {
  if (first_stamp_.empty()) first_stamp_ = stamp;
  clock_ = stamp.date_ns ? Process::UNIX : stamp.uptime_ns ? Process::UPTIME : Process::NONE;
  description_.mutable_description()->set_utc_offset_s(stamp.utc_offset_s);
  description_.mutable_description()->set_awaits_end(true);
  now_ns_ = stamp.date_ns.value_or(stamp.uptime_ns.value_or(0));
  if (stamp.uptime_ns) origin_ns_ = now_ns_ - *stamp.uptime_ns;
  if (stamp.empty()) origin_ns_ = 0;
  // Up to JDK 6, safepoint lines have no stamps even where collections do.
  for (Record* record : held_) record->set_time_ns(now_ns_);
}

void Timeline::begin_jvm(const Stamp& stamp) {
  if (has_records_) {
    described_since_last_record_ = false;
    end_run();
  }
  if (!stamp.empty()) origin_ns_ = advance(stamp);
  from_start_ = true;
}

void Timeline::note_empty_old_generation() {
  from_start_ |= !announced_ && collections_.used == 0 && last_stamp_.uptime_ns.value_or(0) < 300 * second;
}

void Timeline::end_run() {
  if (has_records_) {
    flush();
    Record end;
    end.mutable_end();
    emit(end, now_ns_);
  }
  // A header that came just before the step back in time describes the new run.
  if (!described_since_last_record_) description_.mutable_description()->clear_jvm();
  description_changed_ = true;
  has_records_ = announced_ = from_start_ = false;
  clock_.reset();
  origin_ns_ = uptime_zero_ns_ = running_ns_ = std::nullopt;
  last_stamp_ = {};
  now_ns_ = emitted_ns_ = 0;
}

records::Jvm& Timeline::jvm() {
  description_changed_ = described_since_last_record_ = true;
  return *description_.mutable_description()->mutable_jvm();
}

records::Flag& Timeline::flag(std::string_view name) {
  auto& flags = *jvm().mutable_flags();
  const auto found = std::ranges::find(flags, name, &records::Flag::name);
  if (found != flags.end()) return *found;
  records::Flag& added = flags.size() < max_flags ? *flags.Add() : *flags.rbegin();
  set_text(*added.mutable_name(), name);
  return added;
}

// ZGC repeats its heap size in every cycle, which is no news.
void Timeline::set_flag(std::string_view name, uint64_t value) {
  const auto& flags = description_.description().jvm().flags();
  const auto found = std::ranges::find(flags, name, &records::Flag::name);
  if (found == flags.end() || found->natural() != value) flag(name).set_natural(value);
}

// Message::Clear would free the parts, and the parser would allocate them again. It sets the name and the cause.
void Timeline::clear_draft() {
  records::Collection& collection = *draft_->mutable_pause()->mutable_collection();
  collection.mutable_before()->Clear();
  collection.mutable_after()->Clear();
  if (collection.has_cpu()) collection.mutable_cpu()->Clear();
  if (collection.has_tenuring()) collection.mutable_tenuring()->Clear();
  collection.clear_steps();
  collection.clear_scope();
  collection.clear_failure();
  collection.clear_young_ns();
  collection.clear_allocated_bytes();
  collection.clear_promoted_bytes();
  draft_collection_ = &collection;
}

Record& Timeline::hold(Pool& pool, int64_t end_ns) {
  if (held_.size() >= max_held_records) flush();
  Record& record = pool.next();
  record.set_time_ns(end_ns);
  held_.push_back(&record);
  has_records_ = true;
  described_since_last_record_ = false;
  return record;
}

void Timeline::annotate(records::Pause& pause) {
  pause.set_line(line_);
  pause.clear_total_ns();
  pause.clear_reach_ns();
  pause.clear_running_ns();
  pause.clear_safepoint_continues();
  if (running_ns_) pause.set_running_ns(*std::exchange(running_ns_, std::nullopt));
}

records::Pause& Timeline::add_pause(int64_t end_ns) {
  if (!clock_) choose_clock({});
  if (collections_.used >= max_held_collections) flush();
  hold(collections_, end_ns);
  auto& slot = collections_.records[collections_.used - 1];
  std::swap(slot, draft_);
  held_.back() = slot.get();
  slot->set_time_ns(end_ns);
  last_collection_ = draft_collection_;
  clear_draft();
  now_ns_ = std::max(now_ns_, end_ns);
  ++gc_records_;

  records::Pause& pause = *slot->mutable_pause();
  annotate(pause);
  pause.clear_operation();
  return pause;
}

void Timeline::add_safepoint(int64_t end_ns, std::string_view operation, int64_t total_ns,
                             std::optional<int64_t> reach_ns) {
  records::Pause* owner = nullptr;
  int64_t room_ns = total_ns + total_ns / 8 + millisecond / 10;  // The two are rounded, and timed by different clocks.
  for (size_t i = held_.size(); i > first_without_safepoint_; --i) {
    if (!held_[i - 1]->has_pause()) continue;
    records::Pause& pause = *held_[i - 1]->mutable_pause();
    room_ns -= pause.collection().gc_ns();
    if (room_ns < 0) break;
    pause.set_safepoint_continues(owner != nullptr);
    if (owner == nullptr) owner = &pause;
  }
  if (owner == nullptr) {
    owner = hold(safepoints_, end_ns).mutable_pause();
    annotate(*owner);
  }
  set_text(*owner->mutable_operation(), operation);
  owner->set_total_ns(total_ns);
  if (reach_ns) owner->set_reach_ns(*reach_ns);
  if (running_ns_) owner->set_running_ns(*std::exchange(running_ns_, std::nullopt));
  first_without_safepoint_ = held_.size();
  if (clock_) flush();
}

records::ConcurrentPhase& Timeline::add_concurrent(int64_t end_ns, std::string_view name) {
  records::ConcurrentPhase& phase = *hold(phases_, end_ns).mutable_concurrent();
  phase.Clear();
  set_text(*phase.mutable_name(), name);
  phase.set_line(line_);
  ++gc_records_;
  return *(last_concurrent_ = &phase);
}

void Timeline::add_stall(int64_t end_ns, int64_t duration_ns) {
  hold(stalls_, end_ns).mutable_stall()->set_duration_ns(duration_ns);
}

void Timeline::not_understood(std::string_view text, int64_t lines_ago) {
  misread_.set_count(misread_.count() + 1);
  if (misread_.count() > 1) return;
  misread_.set_what("GC lines that were cut off or not understood");
  const int64_t line = std::max<int64_t>(line_ - lines_ago, 1);
  set_text(*misread_.mutable_first(), fmt::format("{}:{}: {}", file_, line, text.substr(0, 160)), 1024);
}

void Timeline::skip_file(const std::string& why) {
  skipped_.set_count(skipped_.count() + 1);
  skipped_.set_what("files in an archive that are not GC logs");
  if (skipped_.count() == 1) set_text(*skipped_.mutable_first(), why, 1024);
}

void Timeline::announce() {
  if (!clock_) choose_clock({});
  Process& process = *description_.mutable_description();
  process.set_clock(*clock_);
  process.mutable_jvm()->set_tier(records::Jvm::LOG);
  const bool first = !std::exchange(announced_, true);
  const bool began_empty = first && from_start_ && origin_ns_;
  if (first) {
    const Record& record = *held_.front();
    const int64_t length_ns = std::max(record.pause().total_ns(), record.pause().collection().gc_ns());
    emitted_ns_ = began_empty ? *origin_ns_ : record.time_ns() - length_ns;
  }
  emit(description_, emitted_ns_);
  description_changed_ = false;
  if (began_empty) {
    Record empty_heap;
    empty_heap.mutable_sample()->add_pools()->set_used_bytes(0);
    emit(empty_heap, emitted_ns_);
  }
}

void Timeline::emit(Record& record, int64_t time_ns) {
  record.mutable_process()->set_start_ns(origin_ns_.value_or(0));
  record.set_time_ns(emitted_ns_ = std::max(emitted_ns_, time_ns));
  (*sink_)(record);
}

void Timeline::flush() {
  if (held_.empty()) return;
  if (description_changed_) announce();
  for (Record* record : held_) emit(*record, record->time_ns());
  held_.clear();
  collections_.used = safepoints_.used = phases_.used = stalls_.used = first_without_safepoint_ = 0;
  last_collection_ = nullptr;
  last_concurrent_ = nullptr;
}

void Timeline::finish() {
  flush();
  for (const records::Loss& loss : {misread_, skipped_}) {
    Record record;
    *record.mutable_loss() = loss;
    if (loss.count() > 0) emit(record, emitted_ns_);
  }
  end_run();
}

}  // namespace jvmscope::import
