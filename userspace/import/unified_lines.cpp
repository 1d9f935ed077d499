#include "userspace/import/unified_lines.hpp"

#include <algorithm>
#include <bit>

#include "userspace/import/hotspot_phrases.hpp"

namespace jvmscope::import {
namespace {

constexpr size_t longest_decorator = 256;

/// The size in the fourth column of one of ZGC's tables, which is for the end of the cycle. "-" marks an empty one.
std::optional<int64_t> size_at_end_of_cycle(Scanner row) {
  std::optional<int64_t> size;
  for (int column = 0; column < 4; ++column) {
    size = row.skip_spaces().take_size();
    if (size ? !row.skip_spaces().take_parenthesised() : !row.take('-')) return {};
  }
  return size;
}

}  // namespace

DecoratedLine split_decorators(std::string_view line) {
  Scanner text(line);
  while (text.peek() == '[') {
    text.take_until(']');
    text.take(']');
  }
  const std::string_view decorators(line.begin(), text.position());
  const bool decorated = !decorators.empty() && text.take(' ');
  if (text.sees("GC(") || (decorated && is_jvm_output(decorators))) return {decorators, text.rest()};

  if (!text.skip_past("] GC(")) return {{}, line};
  const size_t end = text.position() - line.data() - 4;
  size_t start = end;
  while (start > 0 && line[start - 1] == ']') {
    const size_t open = line.rfind('[', start - 1);
    if (open == std::string_view::npos || start - open > longest_decorator) break;
    start = open;
  }
  return {line.substr(start, end - start), line.substr(end + 1)};
}

Stamp read_decorators(std::string_view decorators, DateReader& dates) {
  Stamp stamp;
  Scanner text(decorators);
  // The times come first, in a fixed order, and the finer uptimes later.
  while (text.take('[') && is_digit(text.peek())) {
    if (text.peek(4) == '-') {
      Stamp utc;
      dates.take_iso(text, stamp.date_ns ? utc : stamp);
    } else if (const auto number = text.take_decimal()) {
      // A date in milliseconds is far above any uptime. In nanoseconds it is System.nanoTime(), which serves as one.
      constexpr int64_t year_2001_ms = 1'000'000'000'000;
      if (text.take('s')) {
        stamp.uptime_ns = uptime_from(*number);
      } else if (text.take("ms")) {
        if (number->whole < year_2001_ms) stamp.uptime_ns = number->whole * 1'000'000;
        if (number->whole / year_2001_ms == 1 && !stamp.date_ns) stamp.date_ns = number->whole * 1'000'000;
      } else if (text.take("ns") && (!stamp.uptime_ns || number->whole < *stamp.uptime_ns + Decimal::one)) {
        stamp.uptime_ns = number->whole;
      }
    }
    if (!text.skip_spaces().take(']')) break;
  }
  return stamp;
}

bool is_jvm_output(std::string_view decorators) {
  Scanner text(decorators);
  if (!text.take('[')) return false;
  if (text.take_decimal() && (text.sees("s]") || text.sees("ms]") || text.sees("ns]") || text.peek(6) == 'T'))
    return true;
  return contains(decorators, "[gc") || contains(decorators, "[safepoint") || contains(decorators, "[info") ||
         std::ranges::all_of(decorators, [](char c) { return is_digit(c) || c == '[' || c == ']' || c == ' '; });
}

std::string_view announced_collector(Scanner message) {
  if (!message.take("Using ") && !message.take("Initializing ")) return {};
  const std::string_view name = message.rest();
  if (name == "The Z Garbage Collector" || name == "legacy single-generation mode") return "ZGC";
  if (name == "Concurrent Mark Sweep") return "CMS";
  return name == "G1" || name == "Serial" || name == "Parallel" || name == "Shenandoah" || name == "Epsilon" ? name
                                                                                                             : "";
}

void read_size_flag(Scanner size, std::string_view name, Timeline& timeline) {
  if (const auto bytes = size.take_size()) timeline.set_flag(name, *bytes);
}

void read_setting(Scanner message, Timeline& timeline) {
  message.take("Heap ");
  if (message.take("Version: ")) {
    const std::string_view build = message.rest();
    set_text(*timeline.jvm().mutable_version(), build.substr(0, build.find_first_of("+- ")));
  } else if (message.take("Max Capacity: ")) {
    read_size_flag(message, "MaxHeapSize", timeline);
  } else if (message.take("Initial Capacity: ")) {
    read_size_flag(message, "InitialHeapSize", timeline);
  } else if (const auto workers = message.take("Concurrent Workers: ") ? message.take_integer() : std::nullopt) {
    timeline.set_flag("ConcGCThreads", *workers);
  } else if (message.take("address: ") && message.skip_past("size: ")) {
    const auto megabytes = message.take_integer();
    if (megabytes && *megabytes < Scanner::max_bytes >> 20) timeline.set_flag("MaxHeapSize", *megabytes << 20);
  }
}

bool read_safepoint(Scanner text, const Stamp& stamp, Timeline& timeline) {
  const std::string_view operation = text.take_until('"');
  const auto running = text.take("\", Time since last: ") ? text.take_integer() : std::nullopt;
  const auto reach = text.take(" ns, Reaching safepoint: ") ? text.take_duration(1) : std::nullopt;
  // The parts in between differ from release to release.
  do {
    text.take_until('T');
  } while (!text.take("Total: ") && text.take('T'));
  const auto total = text.take_duration(1);
  if (!total || !text.take(" ns")) return false;
  const int64_t end_ns = timeline.advance(stamp);
  if (running) timeline.set_running_time(*running);
  timeline.add_safepoint(end_ns, operation, *total, reach);
  return true;
}

void PauseTitles::take(Scanner& text, std::string_view generation, records::Collection& collection) {
  if (!generation.empty()) return take_remarks(text, take_words(text), generation, collection);
  if (text_.empty() || !is_digit(text.peek(std::ssize(text_))) || !text.take(text_)) {
    const char* start = text.position();
    meaning_.clear_failure();
    take_remarks(text, take_words(text), generation, meaning_);
    text_.assign(start, text.position());
  }
  collection.set_scope(meaning_.scope());
  if (meaning_.failure() != records::NO_FAILURE) collection.set_failure(meaning_.failure());
  if (collection.name() != meaning_.name()) collection.set_name(meaning_.name());
  if (collection.cause() != meaning_.cause()) collection.set_cause(meaning_.cause());
}

std::optional<Change> take_region_counts(Scanner& text) {
  constexpr int64_t most = 1 << 24;
  const auto before = text.take_integer();
  const auto after = text.take("->") ? text.take_integer() : std::nullopt;
  const auto capacity = text.take('(') ? text.take_integer() : std::nullopt;
  if (!before || !after || std::max({*before, *after, capacity.value_or(0)}) > most) return {};
  return Change{*before, *after, capacity.value_or(0)};
}

void G1Regions::apply(std::optional<int64_t> region_bytes, records::Collection& collection) const {
  if (!eden || !survivor || !old || !humongous) return;
  const Change archived = archive.value_or(Change{});
  const Change young{eden->before + survivor->before, eden->after + survivor->after, {}};
  const Change tenured{
      old->before + archived.before + humongous->before, old->after + archived.after + humongous->after, {}};
  if (young.before + tenured.before == 0) return;
  const auto mean = static_cast<uint64_t>(collection.before().heap() / (young.before + tenured.before));
  const int64_t size = std::clamp<int64_t>(region_bytes.value_or(std::bit_ceil(mean)), 1 << 20, 1 << 30);

  set_young({young.before * size, young.after * size, {}}, collection);
  set_old({tenured.before * size, tenured.after * size, {}}, collection);
  collection.mutable_before()->set_humongous(humongous->before * size);
  collection.mutable_after()->set_humongous(humongous->after * size);
  if (survivor->capacity > 0) collection.mutable_after()->set_survivor_committed(survivor->capacity * size);
}

void ZgcCycle::read_row(Scanner row, std::string_view generation) {
  const auto add = [&](std::optional<int64_t>& sum) {
    if (const auto size = size_at_end_of_cycle(row)) sum = std::min(sum.value_or(0) + *size, Scanner::max_bytes);
  };
  if (row.take("Reclaimed:")) {
    add(reclaimed);
  } else if (row.take("Promoted:")) {
    add(promoted);
  } else if (row.take("Live:")) {
    (generation == "Young" ? young_live : live) = size_at_end_of_cycle(row);
  } else if (row.take("Capacity:")) {
    committed = size_at_end_of_cycle(row);
  }
}

void ZgcCycle::move_to(records::ConcurrentPhase& phase) {
  if (reclaimed) phase.set_reclaimed_bytes(*reclaimed);
  if (promoted) phase.set_promoted_bytes(*promoted);
  if (committed) phase.mutable_after()->set_heap_committed(*committed);
  if (metaspace) phase.mutable_after()->set_metaspace(*metaspace);
  if (live && phase.cycle() == records::Collection::FULL) {
    phase.set_live_bytes(*std::exchange(live, std::nullopt) + young_live.value_or(0));
  }
  reclaimed = promoted = std::nullopt;
}

}  // namespace jvmscope::import
