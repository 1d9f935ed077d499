// The pauses of a run, in bounded room. Of too many, the longest of each kind stands for its neighbours, so that
// counts, totals and maxima stay exact. The longest of all keep their whole records.
#pragma once

#include <map>

#include "userspace/analysis/pause_verdict.hpp"

namespace jvmscope::analysis {

class PauseHistory {
 public:
  struct Kind {
    std::string name;
    std::string cause;
    bool is_gc;
    std::optional<Verdict> verdict;

    auto operator<=>(const Kind&) const = default;
  };

  struct Entry {
    int64_t number;  // Among all the pauses.
    int64_t end_ns;
    int64_t length_ns;
    uint32_t kind;
    int64_t count;  // With those that it stands for, as is the next.
    int64_t total_ns;
  };

  struct Detail {
    int64_t number;
    records::Record record;
    std::optional<Explanation> explanation;
  };

  /// Of the pauses with one verdict.
  struct Tally {
    VerdictTotal total;
    int64_t cause_ns = 0;
    Detail longest;
    int64_t longest_end_ns = 0;
  };

  void add(int64_t end_ns, const records::Record& record, const records::Process& process);

  /// Keeps a `share` of what it would of a JVM alone.
  void finish(double share);

  std::vector<Kind> kinds;
  std::vector<Entry> entries;              // By time.
  std::multimap<int64_t, Detail> details;  // By length.
  std::map<Verdict, Tally> verdicts;

 private:
  uint32_t number_of(Kind kind);
  void thin_out(size_t max_entries);
  void drop_details(size_t max_bytes);

  std::map<Kind, uint32_t> kind_numbers_;
  int64_t count_ = 0;
  size_t detail_bytes_ = 0;
};

}  // namespace jvmscope::analysis
