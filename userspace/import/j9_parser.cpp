// J9 writes one XML tag a line. Its logs are seldom well-formed documents: they are cut off, joined, rotated or mixed
// with stderr, and an XML parser gives up at the first such place. So this reads tags, and takes their order on trust.
//
// From R26 a pause is all between <exclusive-start> and <exclusive-end>. Before, it is one <af>, <sys> or <con>.
#include <algorithm>
#include <charconv>

#include "userspace/import/parser.hpp"

namespace jvmscope::import {
namespace {

using records::Collection;
using records::Occupancy;

/// The attributes of a tag.
class Tag {
 public:
  explicit Tag(std::string_view text) : text_(text) {}

  /// `key` ends in the equals sign and the quote.
  std::string_view text(std::string_view key) const {
    Scanner value = find(key);
    return value.take_until('"');
  }
  std::optional<int64_t> milliseconds(std::string_view key) const { return find(key).take_milliseconds(); }
  std::optional<int64_t> number(std::string_view key) const {
    const auto value = find(key).take_integer();
    return value && *value < Scanner::max_bytes ? value : std::nullopt;
  }

 private:
  Scanner find(std::string_view key) const {
    for (size_t at = 0; (at = text_.find(key, at)) != std::string_view::npos; ++at) {
      if (at == 0 || text_[at - 1] == ' ') return Scanner(text_.substr(at + key.size()));
    }
    return Scanner(text_.substr(text_.size()));
  }

  std::string_view text_;
};

struct Space {
  int64_t used;
  int64_t total;
};

std::optional<Space> space_of(std::optional<int64_t> free, std::optional<int64_t> total) {
  if (!free || !total || *free > *total) return {};
  return Space{*total - *free, *total};
}

/// The spaces that one listing of the heap names.
struct Heap {
  std::optional<Space> whole, young, survivor, old;

  void store(Occupancy& occupancy, int64_t tilt_percent) const {
    // The idle half of the nursery is listed as full. Before R28 only the tilt ratio tells its size.
    int64_t idle = survivor ? survivor->used : 0;
    if (!survivor && whole && young && old) idle = std::min(young->total * (100 - tilt_percent) / 100, young->used);
    if (!whole && !old) return;
    const Space heap =
        whole ? *whole : Space{old->used + (young ? young->used : 0), old->total + (young ? young->total : 0)};
    occupancy.set_heap(heap.used - idle);
    occupancy.set_heap_committed(heap.total);
    if (!young) return;
    occupancy.set_young(young->used - idle);
    occupancy.set_young_committed(young->total);
    occupancy.set_old(heap.used - young->used);
  }
};

class J9Parser final : public Parser {
 public:
  explicit J9Parser(Timeline& timeline) : timeline_(timeline) {}

  bool read(std::string_view line) override {
    line_ = line;
    bool understood = false;
    Scanner text(line);
    if (text.skip_spaces().peek() != '<') text.take_until('<');
    while (text.take('<')) {
      Scanner inside(text.take_until('>'));
      if (!text.take('>')) break;
      understood |= read_tag(inside) || open_line_.has_value();
      if (!text.done()) text.take_until('<');
    }
    return understood;
  }

  void finish() override {
    if (open_line_) timeline_.not_understood("a pause starts here and has no end", timeline_.line() - *open_line_);
    open_line_.reset();
  }

 private:
  bool read_tag(Scanner text) {
    const auto is = [&](std::string_view name) __attribute__((always_inline)) { return text.take(name); };
    const auto tag = [&] { return Tag(text.rest()); };
    switch (text.peek()) {
      case 'm':
        if (is("mem type=\"")) return read_space(text);
        if (is("mem-info ")) heap_.whole = space_of(tag().number("free=\""), tag().number("total=\""));
        if (is("memory-copied type=\"tenure\"")) add_promoted(tag().number("bytes=\""));
        return false;
      case 'g':
        if (is("gc-start ")) return start_collection(tag().text("type=\""));
        if (is("gc-end ")) return end_collection(tag());
        if (is("gc-op ")) return read_operation(tag());
        return is("gc ") && read_old_collection(tag());
      case 'e':
        if (is("exclusive-start ")) return start_pause(tag().number("id=\""), "");
        return is("exclusive-end ") && end_pause(stamp_of(tag()), tag().milliseconds("durationms=\""));
      case 'a':
        if (is("af-start ")) return set_cause("Allocation Failure");
        if (is("allocation-taxation ")) return set_cause("Allocation Taxation");
        if (is("allocation-stats ")) add_allocated(tag().number("totalBytes=\""));
        if (is("af ")) return start_old_pause(tag(), "Allocation Failure");
        return is("attribute ") && read_attribute(tag());
      case 's':
        if (is("sys-start ")) return set_cause(explicit_cause(tag().text("reason=\"")));
        if (is("scavenger-info ")) read_scavenger(tag());
        return is("sys ") && start_old_pause(tag(), "System.gc()");
      case 'c':
        if (is("concurrent-collection-start ") || is("concurrent-global-final "))
          return set_cause("Concurrent Mark Finished");
        if (is("concurrent-end ")) return in_concurrent_end_ = true;
        if (is("copy-failed type=\"tenure\"")) timeline_.draft().set_failure(records::PROMOTION_FAILURE);
        if (is("con event=\"aborted\"") || is("concurrent-aborted ")) note_abort();
        return is("con event=\"collection\"") && start_old_pause(tag(), "Concurrent Mark Finished");
      case 'r':
        if (is("response-info ")) reach_ns_ = tag().milliseconds("timems=\"");
        return false;
      case 'n':
        if (is("nursery ")) read_old_space(tag(), heap_.young);
        return false;
      case 't':
        if (is("tenured freebytes")) read_old_space(Tag({text.position() - 9, text.rest().size() + 9}), heap_.old);
        if (is("tenured objectcount")) add_promoted(tag().number("bytes=\""));
        if (is("time ")) old_total_ns_ = tag().milliseconds("totalms=\"");
        return false;
      case 'f':
        if (is("failed type=\"tenured\"")) timeline_.draft().set_failure(records::PROMOTION_FAILURE);
        return false;
      case '/':
        if (is("/mem-info")) store_heap();
        if (is("/concurrent-end")) in_concurrent_end_ = false;
        if (text.rest() == "/af" || text.rest() == "/sys" || text.rest() == "/con") return end_old_pause(text.rest());
        return false;
      default:
        return is("verbosegc") || is("initialized");
    }
  }

  static std::string_view explicit_cause(std::string_view reason) {
    return reason.empty() || reason == "explicit" ? "System.gc()" : reason;
  }

  Stamp stamp_of(const Tag& tag) {
    Stamp stamp;
    Scanner text(tag.text("timestamp=\""));
    if (!dates_.take_iso(text, stamp)) DateReader::take_ctime(text, stamp);
    return stamp;
  }

  // Each rotated file repeats the header, so only the numbering shows that another JVM has started.
  void note_sequence(std::optional<int64_t> id) {
    if (id && *id <= last_id_) timeline_.end_run();
    if (id) last_id_ = *id;
  }

  bool start_pause(std::optional<int64_t> id, std::string_view cause) {
    finish();
    note_sequence(id);
    reset();
    open_line_ = timeline_.line();
    return set_cause(cause);
  }

  void reset() {
    timeline_.clear_draft();
    heap_ = {};
    reach_ns_ = old_total_ns_ = std::nullopt;
    name_ = "Exclusive Access";
    collections_ = 0;
    ended_ = false;
  }

  bool set_cause(std::string_view cause) {
    set_text(cause_, cause);
    return true;
  }

  // A scavenge that fails goes on to a global collection in the same pause, which the last one names.
  bool start_collection(std::string_view type) {
    Collection& collection = timeline_.draft();
    const bool scavenge = type.starts_with("scavenge");
    name_ = scavenge                      ? "Scavenge"
            : type == "partial gc"        ? "Partial"
            : type == "global mark phase" ? "Global Mark"
                                          : "Global";
    collection.set_scope(scavenge             ? Collection::YOUNG
                         : name_ == "Partial" ? Collection::MIXED
                         : name_ == "Global"  ? Collection::FULL
                                              : Collection::CYCLE_STEP);
    if (timeline_.collector().empty()) timeline_.set_collector(scavenge ? "J9 gencon" : "J9");
    ++collections_;
    ended_ = false;
    return true;
  }

  bool end_collection(const Tag& tag) {
    ended_ = true;
    const auto user = tag.milliseconds("usertimems=\"");
    const auto system = tag.milliseconds("systemtimems=\"");
    const auto real = tag.milliseconds("durationms=\"");
    if (!user || !system || !real || collections_ > 8) return true;
    records::CpuTimes& cpu = *timeline_.draft().mutable_cpu();
    cpu.set_user_ns(cpu.user_ns() + *user);
    cpu.set_system_ns(cpu.system_ns() + *system);
    cpu.set_real_ns(cpu.real_ns() + *real);
    return true;
  }

  bool read_space(Scanner text) {
    std::optional<Space>* space = text.take("nursery\"") || text.take("eden\"") ? &heap_.young
                                  : text.take("survivor\"")                     ? &heap_.survivor
                                  : text.take("tenure\"")                       ? &heap_.old
                                                                                : nullptr;
    const Tag tag(text.rest());
    if (space != nullptr) *space = space_of(tag.number("free=\""), tag.number("total=\""));
    return false;
  }

  void store_heap() {
    Collection& collection = timeline_.draft();
    if (ended_) {
      heap_.store(*collection.mutable_after(), tilt_percent_);
    } else if (!collection.before().has_heap()) {
      heap_.store(*collection.mutable_before(), tilt_percent_);
    }
    heap_ = {};
  }

  void read_scavenger(const Tag& tag) {
    tilt_percent_ = std::clamp<int64_t>(tag.number("tiltratio=\"").value_or(tilt_percent_), 0, 100);
    add_promoted(0);
    if (const auto age = tag.number("tenureage=\""); age && *age < 32) {
      timeline_.draft().mutable_tenuring()->set_threshold(static_cast<int32_t>(*age));
    }
  }

  void add_promoted(std::optional<int64_t> bytes) {
    Collection& collection = timeline_.draft();
    if (bytes) collection.set_promoted_bytes(std::min(collection.promoted_bytes() + *bytes, Scanner::max_bytes));
  }

  // The second collection of a pause repeats the figure of the first.
  void add_allocated(std::optional<int64_t> bytes) {
    if (bytes && !timeline_.draft().has_allocated_bytes()) timeline_.draft().set_allocated_bytes(*bytes);
  }

  void note_abort() {
    if (cause_ == "Allocation Failure") timeline_.draft().set_failure(records::CONCURRENT_MODE_FAILURE);
  }

  bool read_operation(const Tag& tag) {
    if (open_line_) return true;
    const std::string_view type = tag.text("type=\"");
    // Metronome sums up many short pauses in one element.
    if (type == "heartbeat") timeline_.not_understood(line_);
    if (const auto duration = tag.milliseconds("timems=\""); duration && in_concurrent_end_) {
      timeline_.add_concurrent(timeline_.time_of(stamp_of(tag)), std::string("Concurrent ").append(type))
          .set_duration_ns(*duration);
    }
    return true;
  }

  bool end_pause(const Stamp& stamp, std::optional<int64_t> duration, int64_t end_after_ns = 0) {
    open_line_.reset();
    if (duration) {
      Collection& collection = timeline_.draft();
      set_text(*collection.mutable_name(), name_);
      set_text(*collection.mutable_cause(), cause_);
      collection.set_gc_ns(*duration);
      records::Pause& pause = timeline_.add_pause(timeline_.advance(stamp) + end_after_ns);
      if (reach_ns_) {
        pause.set_reach_ns(*reach_ns_);
        pause.set_total_ns(*reach_ns_ + *duration);
      }
    } else {
      timeline_.not_understood(line_);
    }
    reset();
    return set_cause("");
  }

  bool read_attribute(const Tag& tag) {
    const std::string_view name = tag.text("name=\"");
    Scanner value(tag.text("value=\""));
    uint64_t bytes = 0;
    if (name == "gcPolicy" && value.take("-Xgcpolicy:")) {
      timeline_.set_collector(std::string("J9 ").append(value.rest()));
    } else if ((name == "maxHeapSize" || name == "initialHeapSize") && value.take("0x")) {
      std::from_chars(value.position(), value.position() + value.rest().size(), bytes, 16);
      timeline_.flag(name == "maxHeapSize" ? "MaxHeapSize" : "InitialHeapSize").set_natural(bytes);
    }
    return bytes != 0;
  }

  // The schema before R26.

  bool start_old_pause(const Tag& tag, std::string_view cause) {
    start_pause({}, cause);
    old_stamp_ = stamp_of(tag);
    old_is_concurrent_ = cause == "Concurrent Mark Finished";
    return true;
  }

  bool read_old_collection(const Tag& tag) {
    if (tag.text("type=\"") == "heartbeat") timeline_.not_understood(line_);
    if (!open_line_) return false;
    note_sequence(tag.number("totalid=\""));
    store_heap();
    return start_collection(tag.text("type=\""));
  }

  static void read_old_space(const Tag& tag, std::optional<Space>& space) {
    space = space_of(tag.number("freebytes=\""), tag.number("totalbytes=\""));
  }

  bool end_old_pause(std::string_view end_tag) {
    // A <con> is also a child, which closes before the pause has given its time.
    if (end_tag == "/con" && (!open_line_ || !old_is_concurrent_ || !old_total_ns_ || collections_ == 0)) return false;
    if (!open_line_) {
      timeline_.not_understood(line_);
      return true;
    }
    ended_ = true;
    store_heap();
    return end_pause(old_stamp_, old_total_ns_, old_total_ns_.value_or(0));
  }

  Timeline& timeline_;
  DateReader dates_;
  std::string_view line_;
  int64_t last_id_ = -1;
  int64_t tilt_percent_ = 50;
  bool in_concurrent_end_ = false;

  // The pause that is being read.
  std::optional<int64_t> open_line_;
  std::string_view name_ = "Exclusive Access";
  std::string cause_;
  int64_t collections_ = 0;
  bool ended_ = false;  // The next listing of the heap is from after a collection.
  Heap heap_;
  std::optional<int64_t> reach_ns_;
  Stamp old_stamp_;
  bool old_is_concurrent_ = false;
  std::optional<int64_t> old_total_ns_;
};

}  // namespace

std::unique_ptr<Parser> make_j9_parser(Timeline& timeline) {
  return std::make_unique<J9Parser>(timeline);
}

}  // namespace jvmscope::import
