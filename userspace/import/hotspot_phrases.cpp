#include "userspace/import/hotspot_phrases.hpp"

#include <algorithm>

namespace jvmscope::import {
namespace {

using records::Collection;
using namespace std::string_view_literals;

constexpr int oldest_age = 32;
constexpr int max_steps = 32;

struct Title {
  std::string_view kind;
  std::string_view generation;
  std::string_view cause{};
};

void apply_remark(std::string_view remark, Title& title, Collection& collection) {
  if (remark == "Allocation Failure" || remark == "G1 Evacuation Pause") {
    title.cause = remark;
  } else if (remark == "Normal" || remark == "young" || remark == "Major" || remark == "Minor" || remark == "Global" ||
             remark == "unload classes" || remark == "process weakrefs" || remark == "update refs") {
    // These tell nothing that the kind does not.
  } else if (remark == "Mixed" || remark == "mixed" || remark == "partial") {
    title.kind = "Mixed";
  } else if (remark == "Concurrent Start" || remark == "initial-mark") {
    title.kind = "Young (Concurrent Start)";
  } else if (remark == "Prepare Mixed" || remark == "Concurrent End") {
    title.kind = "Young (Prepare Mixed)";
  } else if (remark == "Young" || remark == "Old") {
    title.generation = remark;
  } else if (remark == "CMS Initial Mark") {
    title.kind = "Initial Mark";
  } else if (remark == "CMS Final Remark") {
    title.kind = "Remark";
  } else if (!note_failure(remark, collection) && title.cause.empty()) {
    title.cause = remark == "System" ? "System.gc()" : remark;
  }
}

Collection::Scope scope_of(std::string_view kind) {
  if (kind.starts_with("Young")) return Collection::YOUNG;
  if (kind == "Mixed") return Collection::MIXED;
  return kind == "Full" || kind == "Degenerated GC" ? Collection::FULL : Collection::CYCLE_STEP;
}

}  // namespace

std::string_view take_words(Scanner& text) {
  const std::string_view rest = text.rest();
  size_t size = 0;
  for (; size < rest.size(); ++size) {
    const char c = rest[size];
    if (static_cast<unsigned>((c | 0x20) - 'a') >= 26 && c != ' ' && c != '-') break;
  }
  while (size > 0 && rest[size - 1] == ' ') --size;
  text.move_to(rest.data() + size);
  return rest.substr(0, size);
}

void take_remarks(Scanner& text, std::string_view kind, std::string_view generation, Collection& collection) {
  Title title{kind, generation};
  while (const auto remark = text.skip_spaces().take_parenthesised()) apply_remark(*remark, title, collection);

  // JDK 9 and 10 name a young collection of G1 after the marking that it starts.
  if (title.kind == "Initial Mark" && kind == title.kind && !title.cause.empty())
    title.kind = "Young (Concurrent Start)";
  collection.set_scope(scope_of(title.kind));
  if (title.kind == "Degenerated GC") {
    collection.set_failure(records::CONCURRENT_MODE_FAILURE);
    if (title.generation == "Young") collection.set_scope(Collection::MIXED);
  }
  if (title.generation.empty()) {
    set_text(*collection.mutable_name(), title.kind);
  } else {
    set_text(*collection.mutable_name(), std::string(title.generation).append(" ").append(title.kind));
  }
  set_text(*collection.mutable_cause(), title.cause);
}

bool note_failure(std::string_view remark, Collection& collection) {
  records::GcFailure failure = records::NO_FAILURE;
  if (remark == "promotion failed" || remark == "Promotion failed") failure = records::PROMOTION_FAILURE;
  if (remark == "concurrent mode failure") failure = records::CONCURRENT_MODE_FAILURE;
  if (remark.starts_with("to-space ") || remark == "To-space exhausted") failure = records::EVACUATION_FAILURE;
  // "Evacuation Failure: Pinned" is about regions that JNI holds, not about room.
  if (remark.starts_with("Evacuation Failure")) {
    if (remark == "Evacuation Failure: Pinned") return true;
    failure = records::EVACUATION_FAILURE;
  }
  // A failed promotion goes on to be a concurrent mode failure. The first is the cause.
  if (collection.failure() == records::NO_FAILURE) collection.set_failure(failure);
  return failure != records::NO_FAILURE;
}

bool read_tenuring(Scanner text, Collection& collection) {
  if (text.take("- age")) {
    const auto age = text.skip_spaces().take_integer();
    const auto bytes = text.take(':') ? text.skip_spaces().take_integer() : std::nullopt;
    if (!age || *age < 1 || *age > oldest_age || !bytes || *bytes > Scanner::max_bytes) return false;
    auto& ages = *collection.mutable_tenuring()->mutable_age_bytes();
    if (ages.size() < *age) ages.Resize(static_cast<int>(*age), 0);
    ages[static_cast<int>(*age) - 1] = *bytes;
    return true;
  }
  if (!text.take("Desired survivor size ")) return false;
  const auto desired = text.take_integer();
  const auto threshold = text.take(" bytes, new threshold ") ? text.take_integer() : std::nullopt;
  const auto most = text.take(" (max threshold ") || text.take(" (max ") ? text.take_integer() : std::nullopt;
  if (!desired || *desired > Scanner::max_bytes || !threshold || *threshold > oldest_age) return false;
  records::Tenuring& tenuring = *collection.mutable_tenuring();
  tenuring.set_desired_survivor_bytes(*desired);
  tenuring.set_threshold(static_cast<int32_t>(*threshold));
  if (most && *most <= oldest_age) tenuring.set_max_threshold(static_cast<int32_t>(*most));
  return true;
}

bool read_stopped_time(Scanner text, const Stamp& stamp, std::string_view operation, Timeline& timeline) {
  const auto total = text.take_seconds();
  if (!total || !text.take(" seconds")) return false;
  const auto reach = text.take(", Stopping threads took: ") ? text.take_seconds() : std::nullopt;
  timeline.add_safepoint(timeline.advance(stamp), operation, *total, reach);
  return true;
}

std::string_view trigger_cause(Scanner text) {
  text.skip_past(": ");
  if (contains(text.rest(), "System.gc()")) return "System.gc()";
  if (text.sees("Average GC time")) return "Allocation Rate";
  if (text.sees("Free")) return "Low Free Space";
  if (text.sees("Time since last GC")) return "Timer";
  text.take("Handle ");
  return take_words(text);
}

bool is_compaction_step(std::string_view name) {
  static constexpr std::array steps{
      "pre compact"sv,  "marking phase"sv,           "par mark"sv,         "marking flush"sv,    "summary phase"sv,
      "adjust roots"sv, "compact perm gen"sv,        "compaction phase"sv, "drain task setup"sv, "steal task setup"sv,
      "par compact"sv,  "dense prefix task setup"sv, "deferred updates"sv, "post compact"sv};
  return std::ranges::any_of(steps, [&](std::string_view step) {
    return std::ranges::equal(step, name, [](char lower, char any) { return lower == (any | 0x20); });
  });
}

void set_heap(const Change& change, records::Occupancy& before, records::Occupancy& after) {
  before.set_heap(change.before);
  after.set_heap(change.after);
  if (change.capacity > 0) after.set_heap_committed(change.capacity);
}

void set_young(const Change& change, Collection& collection) {
  collection.mutable_before()->set_young(change.before);
  collection.mutable_after()->set_young(change.after);
  if (change.capacity > 0) collection.mutable_after()->set_young_committed(change.capacity);
}

void set_old(const Change& change, Collection& collection) {
  collection.mutable_before()->set_old(change.before);
  collection.mutable_after()->set_old(change.after);
}

void CpuSpent::store(Collection& collection) const {
  records::CpuTimes& cpu = *collection.mutable_cpu();
  cpu.set_user_ns(user_ns);
  cpu.set_system_ns(system_ns);
  cpu.set_real_ns(real_ns);
}

void add_step(std::string_view name, int64_t duration_ns, Collection& collection) {
  if (collection.steps_size() == max_steps) return;
  records::GcStep& step = *collection.add_steps();
  set_text(*step.mutable_name(), name);
  step.set_duration_ns(duration_ns);
}

}  // namespace jvmscope::import
