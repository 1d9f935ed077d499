// Unified logging puts one message on a line, after the decorators that the user chose:
//
//   [0.061s][info][gc,heap] GC(3) Eden regions: 50->0(49)
//   [0.061s][info][gc     ] GC(3) Pause Young (Normal) (G1 Evacuation Pause) 68M->19M(96M) 3.691ms
//
// Tags are a decorator like any other and may be missing, so messages are told by their text. Most lines hold nothing
// of use: their first letter decides that, and their stamps are never read.
#include "userspace/import/hotspot_phrases.hpp"
#include "userspace/import/parser.hpp"
#include "userspace/import/unified_lines.hpp"

namespace jvmscope::import {
namespace {

using records::Collection;

class UnifiedParser final : public Parser {
 public:
  explicit UnifiedParser(Timeline& timeline) : timeline_(timeline) {}

  bool read(std::string_view line) override {
    line_ = line;
    Scanner text = find_message();
    if (text.take("GC(")) {
      const auto id = text.take_integer();
      if (!id || !text.take(") ")) return !decorators_.empty();
      id_ = *id;
      read_gc_message(text);
      return true;
    }
    return read_other_message(text);
  }

  void finish() override {
    if (open_) timeline_.not_understood("a pause starts here and has no end", timeline_.line() - open_->line);
    open_.reset();
  }

 private:
  static constexpr int64_t max_ids_without_pause = 8;

  struct OpenPause {
    int64_t id;
    int64_t line;
    bool young;
    bool holds_full = false;
  };

  Scanner find_message() {
    // The decorators are padded to the width that they had on the line before.
    const size_t width = decorators_.size();
    if (Scanner guess(line_.substr(std::min(width - 1, line_.size()))); guess.sees("] GC(")) {
      decorators_ = line_.substr(0, width);
      return Scanner(line_.substr(width + 1));
    }
    const auto [decorators, message] = split_decorators(line_);
    decorators_ = decorators;
    return Scanner(message);
  }

  Stamp stamp() { return read_decorators(decorators_, dates_); }

  void read_gc_message(Scanner text) {
    std::string_view generation;
    if (text.peek(1) == ':' && text.peek(2) == ' ') {
      generation = (text.peek() | 0x20) == 'o' ? "Old" : "Young";
      text.move_to(text.position() + 3);
    }
    Collection& draft = timeline_.draft();
    switch (text.peek()) {
      case ' ':
        if (zgc_) cycle_.read_row(text.skip_spaces(), generation);
        return;
      case 'P':
        if (text.take("Pause ")) return read_pause(text, generation);
        if (text.take("PSYoungGen: ")) return read_young(text, "Parallel");
        if (text.take("ParNew: ")) return read_young(text, "CMS");
        if (text.take("ParOldGen: ") || text.take("PSOldGen: ")) return read_old(text);
        if (note_failure(text.rest(), draft)) return;
        return read_step(text);
      case 'C':
        if (text.sees("Concurrent ")) return read_concurrent(text, generation);
        if (text.take("CMS: ")) return read_old(text);
        return read_step(text);
      case 'U':
        if (text.take("User=")) read_cpu(text);
        return;
      case 'E':
        if (text.take("Eden regions: ")) read_regions(text, regions_.eden);
        return;
      case 'S':
        if (text.take("Survivor regions: ")) return read_regions(text, regions_.survivor);
        return read_step(text);
      case 'O':
        if (text.take("Old regions: ")) read_regions(text, regions_.old);
        return;
      case 'H':
        if (text.take("Humongous regions: ")) read_regions(text, regions_.humongous);
        return;
      case 'A':
        if (text.take("Archive regions: ")) return read_regions(text, regions_.archive);
        return read_step(text);
      case 'M':
        if (text.take("Metaspace: ")) return read_metaspace(text);
        if (text.sees("Major Collection (") || text.sees("Minor Collection (")) return read_cycle(text);
        if (zgc_ && text.take("Max Capacity: ")) return read_size_flag(text, "MaxHeapSize", timeline_);
        return read_step(text);
      case 'G':
        if (text.sees("Garbage Collection (")) read_cycle(text);
        return;
      case 'R':
        if (zgc_) cycle_.read_row(text, generation);
        return;
      case 'D':
        if (text.take("DefNew: ")) return read_young(text, "Serial");
        [[fallthrough]];
      case '-':
        read_tenuring(text, draft);
        return;
      case 'T':
        if (text.take("Tenured: ")) return read_old(text);
        [[fallthrough]];
      case 'c':
        note_failure(text.rest(), draft);
        return;
      default:
        return;
    }
  }

  void read_pause(Scanner text, std::string_view generation) {
    if (!line_.ends_with("ms")) return start_pause(text);
    if (open_ && open_->id < id_ && open_->young && text.sees("Full")) {
      // Serial and CMS start a full collection inside the young one that failed. The outer time covers both.
      open_->holds_full = true;
      return;
    }
    Collection& collection = timeline_.draft();
    titles_.take(text, generation, collection);
    const auto heap = text.take_change();
    const auto duration = text.skip_spaces().take_milliseconds();
    const bool holds_full = open_ && open_->holds_full;
    if (!duration || !text.skip_spaces().take("ms")) {
      open_.reset();
      return timeline_.not_understood(line_);
    }
    if (open_ && open_->id != id_) finish();
    open_.reset();

    const int64_t end_ns = advance();
    if (holds_full) {
      collection.set_scope(Collection::FULL);
      collection.set_name("Full");
    }
    if (collection.scope() == Collection::CYCLE_STEP || collection.failure() == records::CONCURRENT_MODE_FAILURE) {
      name_cycle_cause(collection);
    } else if (timeline_.collector().empty() && collection.cause().starts_with("G1 ")) {
      timeline_.set_collector("G1");
    }
    collection.set_gc_ns(*duration);
    set_sizes(heap, collection);
    timeline_.add_pause(end_ns);
    pause_id_ = id_;
    cpu_is_concurrent_ = false;
  }

  void start_pause(Scanner text) {
    // What is left of a last line that was cut in its figures, or one that other output ran into.
    if (line_.back() != ')' && line_.find("->") != std::string_view::npos) {
      open_.reset();
      return timeline_.not_understood(line_);
    }
    if (open_ && open_->young && id_ == open_->id + 1 && text.sees("Full")) return;
    if (open_) {
      finish();
      timeline_.clear_draft();
      regions_ = {};
    }
    open_ = OpenPause{id_, timeline_.line(), text.sees("Young")};
  }

  int64_t advance() {
    // Without an uptime or a header, only the numbering shows that another JVM has started.
    if (id_ == 0 && pause_id_ > 0 && !zgc_) timeline_.end_run();
    // A file of the set is missing. Joined to the one before, this one would make it look like a time without pauses.
    const bool first_in_file = std::exchange(pause_line_, timeline_.line()) >= timeline_.line();
    if (first_in_file && pause_id_ >= 0 && id_ - pause_id_ > max_ids_without_pause) timeline_.end_run();
    return timeline_.advance(stamp());
  }

  // ZGC and Shenandoah give the cause once for a cycle, and are known by the names of their pauses.
  void name_cycle_cause(Collection& collection) {
    const std::string& name = collection.name();
    if (name.ends_with("Mark Start") || name.ends_with("Mark End") || name.ends_with("Relocate Start")) {
      zgc_ = true;
      timeline_.set_collector("ZGC");
      collection.set_cause(name.starts_with("Old") ? major_cause_ : cycle_cause_);
    } else if (contains(name, "Init ") || contains(name, "Final ") || name.ends_with("Degenerated GC")) {
      timeline_.set_collector("Shenandoah");
      collection.set_cause(cycle_cause_);
    }
  }

  void set_sizes(const std::optional<Change>& heap, Collection& collection) {
    records::Occupancy& before = *collection.mutable_before();
    records::Occupancy& after = *collection.mutable_after();
    if (heap) set_heap(*heap, before, after);
    if (regions_.eden) {
      if (heap) regions_.apply(region_bytes_, collection);
      regions_ = {};
    } else if (before.has_young() && before.has_old()) {
      // The generations come in kilobytes, and the heap only in megabytes.
      before.set_heap(before.young() + before.old());
      after.set_heap(after.young() + after.old());
    }
  }

  void read_young(Scanner text, std::string_view collector) {
    const auto young = text.take_change();
    if (!young) return timeline_.not_understood(line_);
    timeline_.set_collector(collector);
    set_young(*young, timeline_.draft());
    const auto from = text.skip_past(" From: ") ? text.take_change() : std::nullopt;
    if (from && from->capacity > 0) timeline_.draft().mutable_after()->set_survivor_committed(from->capacity);
  }

  void read_old(Scanner text) {
    const auto old = text.take_change();
    if (!old) return timeline_.not_understood(line_);
    set_old(*old, timeline_.draft());
  }

  void read_regions(Scanner text, std::optional<Change>& regions) {
    regions = take_region_counts(text);
    if (!regions) timeline_.not_understood(line_);
  }

  // The concurrent collectors print it between their pauses. It then goes with the next record that has sizes.
  void read_metaspace(Scanner text) {
    const auto change = text.take_change();
    const auto used = change ? change->after : text.take_size();
    if (!used) return;
    if (zgc_) {
      cycle_.metaspace = used;
    } else {
      timeline_.draft().mutable_after()->set_metaspace(*used);
    }
  }

  void read_step(Scanner text) {
    if (!open_ || open_->young || !line_.ends_with("ms")) return;
    const std::string_view name = take_words(text);
    const auto duration = text.skip_spaces().take_milliseconds();
    if (duration && is_compaction_step(name)) add_step(name, *duration, timeline_.draft());
  }

  void read_cpu(Scanner text) {
    const auto cpu = take_cpu_spent(text, "s Sys=", "s Real=");
    if (!cpu || !text.take('s')) return timeline_.not_understood(line_);
    Collection* collection = timeline_.last_collection();
    if (collection != nullptr && id_ == pause_id_ && !collection->cpu().has_real_ns()) {
      cpu->store(*collection);
    } else if (cpu_is_concurrent_ && timeline_.last_concurrent() != nullptr) {
      timeline_.last_concurrent()->set_cpu_ns(cpu->user_ns + cpu->system_ns);
    }
  }

  void read_concurrent(Scanner text, std::string_view generation) {
    if (!line_.ends_with("ms")) return;
    const std::string_view words = take_words(text);
    while (const auto remark = text.skip_spaces().take_parenthesised()) {
      if (remark->starts_with("ZWorker")) return;  // One thread's share of a phase.
      if (remark == "Young" || remark == "Old") generation = *remark;
    }
    const auto heap = text.take_change();
    const auto duration = text.skip_spaces().take_milliseconds();
    if (!duration) return;
    name_.assign(generation).append(generation.empty() ? "" : " ").append(words);
    records::ConcurrentPhase& phase = timeline_.add_concurrent(timeline_.time_of(stamp()), name_);
    phase.set_duration_ns(*duration);
    if (heap) set_heap(*heap, *phase.mutable_before(), *phase.mutable_after());
    cpu_is_concurrent_ = true;
  }

  /// ZGC's "Major Collection (Warmup)", which at the end of the cycle goes on " 60M(62%)->22M(23%) 0.002s".
  void read_cycle(Scanner text) {
    zgc_ = true;
    const std::string_view name = take_words(text);
    const std::string_view cause = text.skip_spaces().take_parenthesised().value_or("");
    const auto heap = text.skip_spaces().take_change();
    if (!heap) {
      if (!text.done() && !text.sees("Aborted")) return timeline_.not_understood(line_);
      set_text(cycle_cause_, cause);
      if (name.starts_with("Major")) major_cause_ = cycle_cause_;
      return;
    }
    const int64_t end_ns = timeline_.advance(stamp());
    timeline_.set_collector("ZGC");
    records::ConcurrentPhase& phase = timeline_.add_concurrent(end_ns, name);
    phase.set_cycle(name.starts_with("Minor") ? Collection::YOUNG : Collection::FULL);
    set_text(*phase.mutable_cause(), cause);
    if (const auto duration = text.skip_spaces().take_seconds()) phase.set_duration_ns(*duration);
    set_heap(*heap, *phase.mutable_before(), *phase.mutable_after());
    cycle_.move_to(phase);
  }

  bool read_other_message(Scanner text) {
    if (text.take("Safepoint \"")) {
      if (!read_safepoint(text, stamp(), timeline_)) timeline_.not_understood(line_);
    } else if (decorators_.empty() && !text.sees("Using ")) {
      return false;
    } else if (text.take(stopped_phrase)) {
      if (!read_stopped_time(text, stamp(), operation_, timeline_)) timeline_.not_understood(line_);
      operation_.clear();
    } else if (text.take(running_phrase)) {
      if (const auto running = text.take_seconds()) timeline_.set_running_time(*running);
    } else if (text.take("Entering safepoint region: ")) {
      operation_ = text.rest();
    } else if (text.take("Trigger")) {
      set_text(cycle_cause_, trigger_cause(text));
    } else if (text.take("Allocation Stall (") || text.take("Relocation Stall (")) {
      const char* end = line_.data() + line_.size() - 2;
      const auto duration =
          Scanner(start_of_number(text.position(), std::max(end, text.position())), end + 2).take_milliseconds();
      if (duration && line_.ends_with("ms")) timeline_.add_stall(timeline_.time_of(stamp()), *duration);
    } else if (text.take("Metaspace: ")) {
      read_metaspace(text);
    } else {
      return read_header(text);
    }
    return true;
  }

  bool read_header(Scanner text) {
    if (const std::string_view collector = announced_collector(text); !collector.empty()) {
      finish();
      timeline_.begin_jvm(stamp());
      timeline_.set_collector(collector);
      timeline_.clear_draft();
      zgc_ = collector == "ZGC";
      pause_id_ = -1;
      // Before JDK 15, G1 gives its region size first.
      if (timeline_.line() > region_line_ + 64) region_bytes_.reset();
      if (region_bytes_ && collector == "G1") timeline_.set_flag("G1HeapRegionSize", *region_bytes_);
      return true;
    }
    if (text.take("Heap Region Size: ") || text.take("Heap region size: ")) {
      region_bytes_ = Scanner(text).take_size();
      region_line_ = timeline_.line();
      if (timeline_.collector() == "G1") read_size_flag(text, "G1HeapRegionSize", timeline_);
      return true;
    }
    if (!is_jvm_output(decorators_)) return false;
    read_setting(text, timeline_);
    return true;
  }

  Timeline& timeline_;
  DateReader dates_;
  std::string_view line_;
  std::string_view decorators_;  // Of this line. Between lines, only the size is valid.
  int64_t id_ = 0;

  std::optional<OpenPause> open_;
  int64_t pause_id_ = -1;
  int64_t pause_line_ = 0;
  bool cpu_is_concurrent_ = false;
  std::string operation_;
  std::string name_;
  PauseTitles titles_;

  G1Regions regions_;
  std::optional<int64_t> region_bytes_;
  int64_t region_line_ = 0;

  bool zgc_ = false;
  ZgcCycle cycle_;
  std::string cycle_cause_;
  std::string major_cause_;
};

}  // namespace

std::unique_ptr<Parser> make_unified_parser(Timeline& timeline) {
  return std::make_unique<UnifiedParser>(timeline);
}

}  // namespace jvmscope::import
