// What the full-screen `top` shows, apart from how it is drawn: the latest interval of each JVM, its recent pauses, and
// what the user has chosen to see of them.
#pragma once

#include <deque>

#include "userspace/records/source.hpp"
#include "userspace/view/pause_tables.hpp"
#include "userspace/view/thread_tables.hpp"

namespace jvmscope::view {

class TopBoard {
 public:
  struct Jvm {
    int32_t pid = 0;
    std::shared_ptr<const records::Process> process;
    std::shared_ptr<const analysis::Interval> interval;  // Null until the first one ends.
    std::deque<int64_t> longest_pauses_ns;               // One for each interval, the latest last.
    std::deque<std::shared_ptr<const records::Record>> pauses;
  };

  explicit TopBoard(ThreadListing chosen);

  void add(const records::Record& record);
  void add(const records::ProcessKey& key, analysis::Interval interval);

  /// Null until a JVM has been described.
  const Jvm* jvm() const;
  size_t jvm_count() const { return jvms_.size(); }
  void next_jvm();

  /// Capture goes on while the board is frozen.
  void toggle_frozen();
  bool is_frozen() const { return frozen_.has_value(); }

  /// Sorts by the column that many places to the right.
  void move_sort(int places);

  std::vector<ThreadRow> rows() const;
  /// The latest first. They point into the board, until the next record is added.
  std::vector<GcEvent> pauses() const;

  int64_t losses() const { return losses_; }

  /// Rises whenever there is something new to draw.
  uint64_t version() const { return version_; }

  ThreadListing listing;

 private:
  std::map<records::ProcessKey, Jvm> jvms_;
  size_t shown_ = 0;
  std::optional<Jvm> frozen_;
  int64_t losses_ = 0;
  uint64_t version_ = 0;
};

}  // namespace jvmscope::view
