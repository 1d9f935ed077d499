// Turns what a parser finds into records: tells one run of a JVM from the next, gives each a clock, and keeps order.
//
// A log goes on describing a pause after the line that ends it: CPU times follow, then the safepoint, with concurrent
// threads writing in between. So the last few records are held back, and can still be amended.
#pragma once

#include <memory>
#include <vector>

#include "userspace/import/stamp.hpp"
#include "userspace/records/source.hpp"

namespace jvmscope::import {

/// Stores text from a log as printable ASCII of a bounded length, which is safe in any record and on any terminal.
void set_text(std::string& field, std::string_view text, size_t limit = 64);

class Timeline {
 public:
  Timeline();

  void connect(const records::Sink& sink) { sink_ = &sink; }
  void enter_file(std::string name);
  void enter_line() { ++line_; }

  /// The time of a line that only the VM thread writes. These are in order, so a step back means another run.
  int64_t advance(const Stamp& stamp);

  /// The time of a line that any thread may have written.
  int64_t time_of(const Stamp& stamp);

  /// The log says that a JVM has just started.
  void begin_jvm(const Stamp& stamp = {});

  /// For a log without a header: a first collection that comes early, with nothing promoted yet, is the JVM's first.
  void note_empty_old_generation();

  void end_run();

  records::Jvm& jvm();
  const std::string& collector() const { return description_.description().jvm().collector(); }
  void set_collector(std::string_view name) {
    if (collector() != name) set_text(*jvm().mutable_collector(), name);
  }
  records::Flag& flag(std::string_view name);
  void set_flag(std::string_view name, uint64_t value);

  /// The collection that is being read. `add_pause` makes it a record, and leaves a blank one.
  records::Collection& draft() { return *draft_collection_; }
  void clear_draft();
  records::Pause& add_pause(int64_t end_ns);

  /// Completes the pauses that a safepoint held, or is a record of its own if it held none.
  void add_safepoint(int64_t end_ns, std::string_view operation, int64_t total_ns, std::optional<int64_t> reach_ns);
  void set_running_time(int64_t duration_ns) { running_ns_ = duration_ns; }

  records::ConcurrentPhase& add_concurrent(int64_t end_ns, std::string_view name);
  void add_stall(int64_t end_ns, int64_t duration_ns);

  /// The newest of its kind, or null if that is no longer held.
  records::Collection* last_collection() { return last_collection_; }
  records::ConcurrentPhase* last_concurrent() { return last_concurrent_; }

  /// A line of GC output that gave no record. `lines_ago` is for a record that turns out to have no end.
  void not_understood(std::string_view text, int64_t lines_ago = 0);
  void skip_file(const std::string& why);

  /// Gives out all that is held.
  void flush();

  /// Ends the last run, after reporting what was not understood.
  void finish();

  int64_t line() const { return line_; }
  int64_t gc_records() const { return gc_records_; }
  const Stamp& first_stamp() const { return first_stamp_; }
  const records::Loss& misread() const { return misread_; }

 private:
  /// Records are reused, each for one kind of body, because making one costs more than parsing it.
  struct Pool {
    std::vector<std::unique_ptr<records::Record>> records;
    size_t used = 0;
    records::Record& next();
  };

  void choose_clock(const Stamp& stamp);
  bool belongs_to_another_run(const Stamp& stamp) const;
  records::Record& hold(Pool& pool, int64_t end_ns);
  void annotate(records::Pause& pause);
  void announce();
  void emit(records::Record& record, int64_t time_ns);

  const records::Sink* sink_ = nullptr;
  std::string file_;
  int64_t line_ = 0;
  int64_t gc_records_ = 0;
  Stamp first_stamp_;
  records::Loss misread_;
  records::Loss skipped_;

  // The present run.
  records::Record description_;
  bool description_changed_ = true;
  bool described_since_last_record_ = false;
  bool has_records_ = false;
  bool announced_ = false;
  bool from_start_ = false;
  std::optional<records::Process::Clock> clock_;
  std::optional<int64_t> origin_ns_;       // When the JVM started, on the run's clock.
  std::optional<int64_t> uptime_zero_ns_;  // The same by the latest line that has both stamps, as the two drift apart.
  Stamp last_stamp_;
  int64_t now_ns_ = 0;
  int64_t emitted_ns_ = 0;
  std::optional<int64_t> running_ns_;

  std::unique_ptr<records::Record> draft_;
  records::Collection* draft_collection_ = nullptr;
  Pool collections_, safepoints_, phases_, stalls_;
  std::vector<records::Record*> held_;
  size_t first_without_safepoint_ = 0;
  records::Collection* last_collection_ = nullptr;
  records::ConcurrentPhase* last_concurrent_ = nullptr;
};

}  // namespace jvmscope::import
