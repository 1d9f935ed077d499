#include "userspace/import/legacy_lines.hpp"

#include <algorithm>

#include "userspace/import/hotspot_phrases.hpp"

namespace jvmscope::import {
namespace {

Stamp search_backwards(std::string_view text, DateReader& dates) {
  constexpr size_t date_size = 28;
  Stamp stamp;
  for (int part = 0; part < 3 && text.ends_with(": "); ++part) {
    text.remove_suffix(2);
    Scanner date(text.substr(text.size() - std::min(text.size(), date_size)));
    if (date.peek(10) == 'T' && dates.take_iso(date, stamp)) break;

    const char* end = text.data() + text.size();
    const char* start = start_of_number(text.begin(), end);
    text = {text.begin(), start};
    if (text.ends_with('#')) {
      text.remove_suffix(1);
    } else if (!stamp.uptime_ns && !text.ends_with('.') && !text.ends_with(',') && !std::all_of(start, end, is_digit)) {
      if (const auto seconds = Scanner(start, end).take_decimal()) stamp.uptime_ns = uptime_from(*seconds);
    }
  }
  return stamp;
}

std::string_view collector_of(std::string_view flag) {
  if (flag == "UseSerialGC") return "Serial";
  if (flag == "UseParallelGC" || flag == "UseParallelOldGC") return "Parallel";
  if (flag == "UseConcMarkSweepGC") return "CMS";
  if (flag == "UseShenandoahGC") return "Shenandoah";
  return flag == "UseG1GC" ? "G1" : "";
}

}  // namespace

Stamp trailing_stamp(std::string_view text, DateReader& dates) {
  // Nearly always the stamps are all that there is, and reading forwards is quicker.
  Stamp stamp;
  Scanner front(text);
  if (front.peek(4) == '-' && dates.take_iso(front, stamp)) front.take(": ");
  if (front.done()) return stamp;
  const auto seconds = front.take_decimal();
  if (!seconds || !front.take(": ") || !front.done()) return search_backwards(text, dates);
  stamp.uptime_ns = uptime_from(*seconds);
  return stamp;
}

bool read_g1_sizes(Scanner text, records::Collection* collection) {
  if (collection == nullptr) return true;
  std::optional<Change> eden;
  std::optional<Change> survivors;
  if (text.take("[Eden: ")) {
    eden = text.take_change();
    if (text.take(" Survivors: ")) survivors = text.take_change();
    if (!eden || !survivors || !text.take(" Heap: ")) return false;
  } else {
    text.take("[ ");
  }
  const auto heap = text.take_change();
  if (!heap) return false;
  set_heap(*heap, *collection->mutable_before(), *collection->mutable_after());
  if (eden) {
    const Change young{eden->before + survivors->before, eden->after + survivors->after, {}};
    set_young(young, *collection);
    set_old({std::max<int64_t>(heap->before - young.before, 0), std::max<int64_t>(heap->after - young.after, 0), {}},
            *collection);
    // The desired size is the half of the survivor regions that TargetSurvivorRatio aims at by default.
    if (const int64_t desired = collection->tenuring().desired_survivor_bytes(); desired > 0) {
      collection->mutable_after()->set_survivor_committed(2 * desired);
    }
  }
  if (const auto metaspace = text.take("], [Metaspace: ") ? text.take_change() : std::nullopt) {
    collection->mutable_after()->set_metaspace(metaspace->after);
  }
  return true;
}

bool LegacyHeader::read(std::string_view line) {
  Scanner text(line);
  if (text.take("CommandLine flags:")) {
    read_flags(text);
  } else if ((text.sees("Java HotSpot(TM) ") || text.sees("OpenJDK ")) && text.skip_past(" JRE (")) {
    read_version(text);
  } else if (text.take("Trigger: ")) {
    set_text(trigger_, trigger_cause(Scanner(line)));
  } else if (text.peek(4) == '-' && contains(line, " GC log file created ")) {
    rotated_ = true;
  } else {
    return false;
  }
  return true;
}

// Some vendors put their own release in a first pair of parentheses.
void LegacyHeader::read_version(Scanner text) {
  if (!std::exchange(rotated_, false)) timeline_.begin_jvm();
  if (!text.sees("1.")) text.skip_past(") (");
  const std::string_view build = text.take_until(')');
  set_text(*timeline_.jvm().mutable_version(), build.substr(0, build.find('-')));
}

// Flags that hold text can carry secrets, and are left out.
void LegacyHeader::read_flags(Scanner text) {
  while (text.skip_past("-XX:")) {
    Scanner option(text.take_until(' '));
    if (const bool on = option.take('+'); on || option.take('-')) {
      timeline_.flag(option.rest()).set_boolean(on);
      if (on && !collector_of(option.rest()).empty()) timeline_.set_collector(collector_of(option.rest()));
      continue;
    }
    const std::string_view name = option.take_until('=');
    const auto value = option.take('=') ? option.take_integer() : std::nullopt;
    if (value && option.done()) timeline_.set_flag(name, *value);
  }
}

}  // namespace jvmscope::import
