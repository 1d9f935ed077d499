// A record of HotSpot up to JDK 8 is written piece by piece while the collection runs:
//
//   1.2: [GC (Allocation Failure) 1.2: [ParNew: 80K->8K(90K), 0.01 secs] 180K->110K(300K), 0.02 secs] [Times: ...]
//
// Each diagnostic flag adds text between the pieces, and concurrent threads write into the middle of them, so there is
// no list of whole shapes to match. What holds is that brackets nest, and that sizes and a duration belong to the
// innermost open one. The parser keeps that stack and steps over everything else.
#include <algorithm>
#include <bit>
#include <cctype>

#include "userspace/import/hotspot_phrases.hpp"
#include "userspace/import/legacy_lines.hpp"
#include "userspace/import/parser.hpp"

namespace jvmscope::import {
namespace {

using records::Collection;

/// The next bracket, parenthesis or arrowhead, sixteen bytes at a time.
const char* next_delimiter(const char* at, const char* end) {
  static_assert(std::endian::native == std::endian::little);
  using Bytes = char __attribute__((vector_size(16)));
  for (Bytes bytes; end - at >= 16; at += 16) {
    std::memcpy(&bytes, at, sizeof bytes);
    const auto [low, high] =
        std::bit_cast<std::array<uint64_t, 2>>((bytes == '[') | (bytes == ']') | (bytes == '(') | (bytes == '>'));
    if (low != 0) return at + std::countr_zero(low) / 8;
    if (high != 0) return at + 8 + std::countr_zero(high) / 8;
  }
  while (at != end && *at != '[' && *at != ']' && *at != '(' && *at != '>') ++at;
  return at;
}

class LegacyParser final : public Parser {
 public:
  explicit LegacyParser(Timeline& timeline) : timeline_(timeline), header_(timeline) {}

  bool read(std::string_view line) override {
    line_ = line;
    understood_ = false;
    Scanner text(line);
    const char* indent = text.skip_spaces().position();
    if (!in_pause()) {
      if (read_g1_detail(text, indent - line.data())) return true;
      if (text.peek() > '9' && text.peek() != '[' && header_.read(line)) return true;
    } else if (read_tenuring(text, timeline_.draft())) {
      return true;
    }
    const size_t safepoint = line.ends_with(" seconds") ? find_safepoint_phrase(line) : line.size();
    read_brackets(Scanner(indent, std::max(indent, line.data() + safepoint)));
    if (safepoint != line.size()) read_safepoint(line.data() + safepoint);
    end_line();
    return understood_ || header_.read(line);
  }

  void finish() override { abandon_pause(); }

 private:
  enum class Kind : uint8_t { pause, inner_pause, young, old, classes, mark, concurrent, other };
  enum class Closed : uint8_t { nothing, pause, concurrent };
  static constexpr size_t max_depth = 16;

  struct Bracket {
    Kind kind;
    const char* label;  // Null after the line that opened it.
  };

  Kind top() const { return stack_[depth_ - 1].kind; }
  bool in_pause() const { return depth_ > 0 && stack_[0].kind == Kind::pause; }
  const char* line_end() const { return line_.end(); }

  void push(Kind kind, const char* label) {
    if (depth_ == max_depth) abandon_pause();
    stack_[depth_++] = {kind, label};
    understood_ |= kind != Kind::other;
  }

  // A bracket that the application left open would take the next closing one from the JVM.
  void end_line() {
    while (depth_ > 0 && (top() == Kind::concurrent || (top() == Kind::other && (!understood_ || !in_pause()))))
      --depth_;
    for (size_t i = 0; i < depth_; ++i) stack_[i].label = nullptr;
  }

  void abandon_pause() {
    if (in_pause()) timeline_.not_understood("a collection starts here and has no end", timeline_.line() - start_line_);
    depth_ = 0;
  }

  void read_brackets(Scanner text) {
    const char* end = text.end();
    for (const char* at = nullptr; !text.done() && (at = next_delimiter(text.position(), end)) != end;) {
      text.move_to(at + 1);
      if (*at == '[') {
        open(text);
      } else if (*at == ']') {
        close(at, depth_ == 0 ? std::nullopt : duration_before(at, true));
      } else if (depth_ > 0 && *at == '>' && at - line_.begin() >= 3) {
        Scanner sizes(start_of_number(line_.begin(), at - 2), end);
        if (read_figures(sizes)) text = sizes;
      } else if (in_pause() && *at == '(') {
        read_parenthesis(at, text);
      }
      // Where nothing interrupts a record, its figures come next, and need no searching for.
      while (depth_ > 0 && (text.take(": ") || text.take(' ')) && is_digit(text.peek()) && read_figures(text)) {
      }
    }
  }

  Stamp stamp_before(const char* at) { return trailing_stamp({line_.begin(), at}, dates_); }

  void open(Scanner& text) {
    const char* label = text.position();
    if (text.take("GC")) return open_gc(label, text);
    if (text.take("Times: ")) return read_times(text);
    if (text.take("ParNew") || text.take("ASParNew")) return open_young(label, text, "CMS");
    if (text.take("PSYoungGen")) return open_young(label, text, "Parallel");
    if (text.take("DefNew")) return open_young(label, text, "Serial");
    if (text.take("Full GC")) return open_pause(label, text, "Full");
    if (text.take("CMS-concurrent-") || text.sees("Concurrent ")) return push(Kind::concurrent, label);
    if (text.take("Pause ")) return open_shenandoah_pause(label, text);
    if (text.take("CMS Perm") || text.take("PSPermGen") || text.take("Perm") || text.take("Metaspace")) {
      permanent_ = *label != 'M';
      return push(Kind::classes, label);
    }
    if (!in_pause()) return push(Kind::other, label);

    if (text.take("1 CMS-initial-mark: ")) return open_mark(label, text, "Initial Mark");
    if (text.take("1 CMS-remark: ")) return open_mark(label, text, "Remark");
    if (text.take("CMS") || text.take("ASCMS")) {
      timeline_.set_collector("CMS");
      return push(Kind::old, label);
    }
    if (text.take("Tenured") || text.take("ParOldGen") || text.take("PSOldGen") || text.take("Train")) {
      if (*label == 'T') timeline_.set_collector("Serial");
      return push(Kind::old, label);
    }
    may_nest_ |= text.sees("YG occupancy");
    push(Kind::other, label);
  }

  void open_gc(const char* label, Scanner& text) {
    if (text.take(" concurrent-")) return push(Kind::concurrent, label);
    const std::string_view g1_kind = text.take(" pause")     ? "Young"
                                     : text.take(" remark")  ? "Remark"
                                     : text.take(" cleanup") ? "Cleanup"
                                                             : "";
    if (!g1_kind.empty()) {
      open_pause(label, text, g1_kind);
      return timeline_.set_collector("G1");
    }
    const bool is_word = text.peek() == ' ' && std::islower(static_cast<unsigned char>(text.peek(1))) != 0;
    if (is_word || text.sees(" Worker") || text.peek() == ']') return push(Kind::other, label);
    open_pause(label, text, "Young");
  }

  void open_pause(const char* label, Scanner& text, std::string_view kind) {
    // CMSScavengeBeforeRemark: the only collection that is printed inside another.
    if (in_pause() && std::exchange(may_nest_, false)) return push(Kind::inner_pause, label);
    abandon_pause();
    start_ns_ = timeline_.advance(stamp_before(label - 1));
    if (drafted_) timeline_.clear_draft();
    start_line_ = timeline_.line();
    drafted_ = true;
    may_nest_ = bare_ = false;
    take_remarks(text, kind, "", timeline_.draft());
    push(Kind::pause, label);
  }

  void open_shenandoah_pause(const char* label, Scanner& text) {
    if (line_.ends_with(", start]")) return push(Kind::concurrent, label);
    open_pause(label, text, take_words(text));
    timeline_.set_collector("Shenandoah");
    timeline_.draft().set_cause(header_.trigger());
  }

  void open_young(const char* label, Scanner& text, std::string_view collector) {
    const bool outermost = !in_pause();
    if (outermost && *label == 'P' && label[1] == 'a') {
      // Without details, ParNew stands where "GC" would, and its sizes are the heap's.
      open_pause(label, text, "Young");
      bare_ = true;
    } else {
      push(outermost ? Kind::other : Kind::young, label);
    }
    if (timeline_.collector().empty()) timeline_.set_collector(collector);
  }

  void open_mark(const char* label, Scanner& text, std::string_view name) {
    Collection& collection = timeline_.draft();
    timeline_.set_collector("CMS");
    collection.set_scope(Collection::CYCLE_STEP);
    set_text(*collection.mutable_name(), name);
    if (const auto old = text.take_size(); old && !collection.before().has_heap())
      collection.mutable_before()->set_old(*old);
    text.take_capacity();
    push(Kind::mark, label);
  }

  /// "80K->8K(90K)", and the end of the bracket if that follows.
  bool read_figures(Scanner& text) {
    const std::string_view lead(line_.begin(), text.position());
    const auto change = text.take_change();
    if (!change) return false;
    store_change(*change, lead);
    if (Scanner ahead = text; ahead.take(", ")) {
      if (const auto duration = ahead.take_seconds(); duration && ahead.take(" secs]")) {
        text.move_to(ahead.position());
        close(ahead.position() - 1, duration);
      }
    }
    return true;
  }

  void store_change(const Change& change, std::string_view lead) {
    Collection& collection = timeline_.draft();
    switch (top()) {
      case Kind::pause:
        // The head of this record was cut off, and what looked like a pause is its young part.
        if (bare_ && lead.ends_with(": ")) return abandon_pause();
        [[fallthrough]];
      case Kind::inner_pause:
        if (lead.ends_with("-- ")) note_dashes();
        return set_heap(change, *collection.mutable_before(), *collection.mutable_after());
      case Kind::young:
        return set_young(change, collection);
      case Kind::old:
        return set_old(change, collection);
      case Kind::classes:
        return set_classes(change, in_pause() ? &collection : timeline_.last_collection());
      case Kind::concurrent:
        concurrent_heap_ = change;
        return;
      default:
        return;
    }
  }

  void set_classes(const Change& change, Collection* collection) const {
    if (collection == nullptr) return;
    if (permanent_) return collection->mutable_after()->set_permanent(change.after);
    collection->mutable_after()->set_metaspace(change.after);
  }

  // Two dashes are all that Parallel and the early G1 say about running out of room.
  void note_dashes() {
    timeline_.draft().set_failure(timeline_.collector() == "G1" ? records::EVACUATION_FAILURE
                                                                : records::PROMOTION_FAILURE);
  }

  /// A remark, or the capacity in "[GC 80K(90K)", which is how CMS's marking pauses give the heap.
  void read_parenthesis(const char* at, Scanner& text) {
    Collection& collection = timeline_.draft();
    Scanner remark(at, line_end());
    if (at == line_.begin() || at[-1] != 'K') {
      if (const auto inside = remark.take_parenthesised()) note_failure(*inside, collection);
      return;
    }
    const auto heap = Scanner(start_of_number(line_.begin(), at - 1), at).take_size();
    const auto capacity = remark.take_capacity();
    if (!heap || !capacity || top() != Kind::pause || collection.before().has_heap()) return;
    text.move_to(std::min(remark.position(), text.end()));
    set_heap({*heap, *heap, *capacity}, *collection.mutable_before(), *collection.mutable_after());
    if (collection.scope() == Collection::CYCLE_STEP) return;
    timeline_.set_collector("CMS");
    collection.set_scope(Collection::CYCLE_STEP);
    collection.set_name("Initial Mark or Remark");
  }

  /// The duration that ends at `bracket`: "0.01 secs", or Shenandoah's "10.0 ms". Early G1 leaves out the unit.
  [[gnu::always_inline]] std::optional<int64_t> duration_before(const char* bracket, bool needs_unit,
                                                                const char** start = nullptr) const {
    std::string_view text(line_.begin(), bracket);
    const bool milliseconds = text.ends_with("ms");
    const size_t unit = text.ends_with("secs") ? 4 : text.ends_with("sec") ? 3 : milliseconds ? 2 : 0;
    if (unit == 0 && needs_unit) return {};
    text.remove_suffix(unit);
    if (text.ends_with(' ')) text.remove_suffix(1);
    Scanner number(start_of_number(text.begin(), text.end()), text.end());
    if (start != nullptr) *start = number.position();
    return milliseconds ? number.take_milliseconds() : number.take_seconds();
  }

  void close(const char* bracket, std::optional<int64_t> duration) {
    if (depth_ == 0) {
      // The end of a record whose start is missing.
      if (std::string_view(line_.begin(), bracket).ends_with(" secs") &&
          std::exchange(misread_line_, timeline_.line()) != timeline_.line()) {
        timeline_.not_understood(line_);
        closed_ = Closed::nothing;
      }
      return;
    }
    const Bracket& open = stack_[depth_ - 1];
    Collection& collection = timeline_.draft();
    if (open.kind == Kind::pause) {
      if (duration) close_pause(*duration, bracket[-2] == 'm');
      return;
    }
    if (open.kind == Kind::young) {
      if (!collection.before().has_young()) return;
      if (duration) collection.set_young_ns(*duration);
      if (const std::string_view lead(line_.begin(), open.label != nullptr ? open.label - 1 : line_.begin());
          lead.ends_with("--") || lead.ends_with("-- ")) {
        note_dashes();
      }
    } else if (open.kind == Kind::concurrent && open.label != nullptr) {
      close_concurrent(open.label, bracket);
    } else if (open.kind == Kind::inner_pause) {
      closed_ = Closed::nothing;
    } else if (in_pause() && open.label != nullptr && duration) {
      Scanner label(open.label, bracket);
      const std::string_view name = take_words(label);
      if (name == "Train" || is_compaction_step(name)) add_step(name, *duration, collection);
    }
    understood_ |= open.kind != Kind::other;
    --depth_;
  }

  /// Shenandoah stamps a pause when it is over, the others when it starts.
  void close_pause(int64_t duration_ns, bool stamped_at_end) {
    Collection& collection = timeline_.draft();
    records::Occupancy& before = *collection.mutable_before();
    records::Occupancy& after = *collection.mutable_after();
    if (after.has_old() && collection.scope() == Collection::YOUNG) {
      const bool increment = collection.steps_size() > 0 && collection.steps(0).name() == "Train";
      collection.set_scope(increment ? Collection::MIXED : Collection::FULL);
      collection.set_name(increment ? "Train" : "Full");
    }
    // Where a young collection turned into a full one, each generation's figures are from its own part of the pause.
    if (before.has_heap()) {
      if (before.has_young()) before.set_old(before.heap() - before.young());
      if (before.has_old()) before.set_young(before.heap() - before.old());
      if (after.has_old()) after.set_young(after.heap() - after.old());
      if (after.has_young()) after.set_old(after.heap() - after.young());
      if (before.has_old() && before.old() == 0) timeline_.note_empty_old_generation();
    }
    collection.set_gc_ns(duration_ns);
    timeline_.add_pause(start_ns_ + (stamped_at_end ? 0 : duration_ns));
    depth_ = 0;
    drafted_ = false;
    understood_ = true;
    closed_ = Closed::pause;
  }

  /// "CMS-concurrent-mark: 0.5/0.7 secs", "GC concurrent-mark-end, 0.7 secs" or "Concurrent marking, 700 ms".
  void close_concurrent(const char* label, const char* bracket) {
    const auto heap = std::exchange(concurrent_heap_, std::nullopt);
    const char* number = nullptr;
    const auto duration = duration_before(bracket, false, &number);
    if (!duration) return;
    Scanner text(label, bracket);
    const bool shenandoah = text.sees("Concurrent ");
    std::string name;
    if (text.take("CMS-concurrent-") || text.take("GC concurrent-")) {
      std::string_view words = take_words(text);
      if (words.ends_with("-end")) words.remove_suffix(4);
      name.append("Concurrent-").append(words);
      for (size_t dash = 0; (dash = name.find('-', dash)) != std::string::npos;) {
        name[dash] = ' ';
        name[dash + 1] = static_cast<char>(std::toupper(static_cast<unsigned char>(name[dash + 1])));
      }
    } else {
      name = take_words(text);
    }
    if (*label != 'G') timeline_.set_collector(shenandoah ? "Shenandoah" : "CMS");

    records::ConcurrentPhase& phase = timeline_.add_concurrent(timeline_.time_of(stamp_before(label - 1)), name);
    phase.set_duration_ns(*duration);
    if (const auto active = number[-1] == '/' && text.take(": ") ? text.take_seconds() : std::nullopt)
      phase.set_active_ns(*active);
    if (heap && shenandoah) set_heap(*heap, *phase.mutable_before(), *phase.mutable_after());
    closed_ = Closed::concurrent;
  }

  void read_times(Scanner& text) {
    understood_ = true;
    const Closed owner = std::exchange(closed_, Closed::nothing);
    const auto cpu = text.take("user=") ? take_cpu_spent(text, " sys=", ", real=") : std::nullopt;
    if (!text.take(" secs]")) push(Kind::other, text.position());
    if (!cpu) return;
    if (owner == Closed::concurrent && timeline_.last_concurrent() != nullptr) {
      timeline_.last_concurrent()->set_cpu_ns(cpu->user_ns + cpu->system_ns);
    } else if (owner == Closed::pause && timeline_.last_collection() != nullptr) {
      cpu->store(*timeline_.last_collection());
    }
  }

  /// G1 follows a pause with thirty indented lines, of which one has the sizes.
  bool read_g1_detail(Scanner text, ptrdiff_t indent) {
    if (text.peek() != '[') return false;
    if (text.sees("[Eden: ") || (text.peek(1) == ' ' && is_digit(text.peek(2)))) {
      if (!read_g1_sizes(text, timeline_.last_collection())) timeline_.not_understood(line_);
      closed_ = Closed::pause;
      return true;
    }
    return indent >= 3 && !line_.ends_with("secs]");
  }

  static size_t find_safepoint_phrase(std::string_view line) {
    for (const std::string_view phrase : {stopped_phrase, running_phrase}) {
      if (const size_t found = line.find(phrase); found != std::string_view::npos) return found;
    }
    return line.size();
  }

  void read_safepoint(const char* phrase) {
    Scanner text(phrase, line_end());
    understood_ = true;
    if (text.take(stopped_phrase)) {
      if (!read_stopped_time(text, stamp_before(phrase), "", timeline_)) timeline_.not_understood(line_);
    } else if (const auto running = text.take(running_phrase) ? text.take_seconds() : std::nullopt) {
      timeline_.set_running_time(*running);
    }
  }

  Timeline& timeline_;
  LegacyHeader header_;
  DateReader dates_;
  std::string_view line_;
  bool understood_ = false;  // The line has something of this format.
  int64_t misread_line_ = 0;

  std::array<Bracket, max_depth> stack_{};
  size_t depth_ = 0;
  int64_t start_ns_ = 0;
  int64_t start_line_ = 0;
  bool drafted_ = true;  // The draft may hold the remains of a record that was cut off.
  bool may_nest_ = false;
  bool bare_ = false;
  bool permanent_ = false;
  std::optional<Change> concurrent_heap_;
  Closed closed_ = Closed::nothing;  // Whose "[Times:" comes next.
};

}  // namespace

std::unique_ptr<Parser> make_legacy_parser(Timeline& timeline) {
  return std::make_unique<LegacyParser>(timeline);
}

}  // namespace jvmscope::import
