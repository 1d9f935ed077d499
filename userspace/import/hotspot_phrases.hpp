// The phrases that HotSpot prints alike before and after JDK 9 changed the format around them.
#pragma once

#include "userspace/import/timeline.hpp"

namespace jvmscope::import {

/// Reads the remarks in parentheses that follow the kind of a pause, and give its cause, refine the kind or tell of a
/// failure. Sets the name, the cause and the scope. `generation` is ZGC's, and goes in front of the name.
void take_remarks(Scanner& text, std::string_view kind, std::string_view generation, records::Collection& collection);

/// The words of a title, up to a remark, a number or punctuation.
std::string_view take_words(Scanner& text);

/// Notes the failure that a remark such as "promotion failed" tells of. False if it is about something else.
bool note_failure(std::string_view remark, records::Collection& collection);

/// "Desired survivor size ..." and "- age 1: ...".
bool read_tenuring(Scanner text, records::Collection& collection);

inline constexpr std::string_view stopped_phrase = "Total time for which application threads were stopped: ";
inline constexpr std::string_view running_phrase = "Application time: ";

/// What follows `stopped_phrase`.
bool read_stopped_time(Scanner text, const Stamp& stamp, std::string_view operation, Timeline& timeline);

/// What follows "Trigger" in Shenandoah's log, as a cause: without the figures that make each one different.
std::string_view trigger_cause(Scanner text);

/// Whether a step of a Parallel full collection goes by this name, in any letter case.
bool is_compaction_step(std::string_view name);

struct CpuSpent {
  int64_t user_ns;
  int64_t system_ns;
  int64_t real_ns;

  void store(records::Collection& collection) const;
};

/// Three numbers of seconds, with the given text in between.
inline std::optional<CpuSpent> take_cpu_spent(Scanner& text, std::string_view before_system,
                                              std::string_view before_real) {
  const auto user = text.take_seconds();
  if (!user || !text.take(before_system)) return {};
  const auto system = text.take_seconds();
  if (!system || !text.take(before_real)) return {};
  const auto real = text.take_seconds();
  if (!real) return {};
  return CpuSpent{*user, *system, *real};
}

void set_heap(const Change& change, records::Occupancy& before, records::Occupancy& after);
void set_young(const Change& change, records::Collection& collection);
void set_old(const Change& change, records::Collection& collection);
void add_step(std::string_view name, int64_t duration_ns, records::Collection& collection);

}  // namespace jvmscope::import
