// What was allocated, or is in a heap, by class: the counts of a census, with estimates from samples for what it
// missed.
#pragma once

#include <memory>

#include "userspace/analysis/profile.hpp"
#include "userspace/analysis/thread_activity.hpp"
#include "userspace/base/object_tally.hpp"

namespace jvmscope::analysis {

/// The sampled stacks that differ only in their line numbers.
struct AllocationSite {
  uint64_t key;    // The same for the same methods in any run.
  uint32_t stack;  // The heaviest of them, in the profile. Its first frame is the class.
  int64_t bytes;   // Its share of its class's bytes.
  int64_t samples;
};

struct AllocatedClass {
  std::string name;
  std::optional<int64_t> count;  // Samples alone do not tell.
  int64_t bytes = 0;             // Both include what is estimated.
  bool exact = false;
  int64_t error_bytes = 0;  // How far off `bytes` may be. For samples, three standard errors.

  ObjectTally counted;
  std::vector<AllocationSite> sites;  // The heaviest first.
};

struct AllocatingThread {
  struct Part {
    std::string name;
    int64_t count = 0;
    int64_t bytes = 0;
  };

  records::ThreadIdentity identity;
  int64_t allocated_bytes = 0;  // By its own counter.
  int64_t counted_bytes = 0;
  std::vector<Part> classes;  // As counted, the largest first.
};

struct Allocations {
  enum class Basis {
    none,
    followed,  // A census of a running JVM.
    since_gc,
    heap,
    dump,
    sampled,  // The threads' counters, shared out by samples.
    totals,   // No classes.
  };
  Basis basis = Basis::none;

  /// Otherwise these are objects that were allocated over some time.
  bool is_heap_content() const { return basis == Basis::heap || basis == Basis::dump; }

  std::optional<int64_t> bytes;
  int64_t error_bytes = 0;
  int64_t counted_bytes = 0;
  std::optional<int64_t> count;
  std::optional<double> coverage;
  bool exact = false;  // Nothing was missed. Single classes can still be estimates.
  std::optional<int64_t> duration_ns;

  std::vector<AllocatedClass> classes;  // The largest first, as is the next.
  std::vector<AllocatingThread> threads;
  int64_t unlisted_error_bytes = 0;  // How much of a class that is not listed there may have been.

  std::optional<int64_t> filler_bytes;
  std::string doubt;
  std::string cut_off;
  std::string layout;

  std::shared_ptr<const Profile> profile;

  /// The leaf first.
  std::vector<std::string> frames_of(const AllocationSite& site) const;
};

/// Adds up all the JVMs of a source.
class AllocationBuilder {
 public:
  void add(const records::Record& record);
  Allocations finish();

 private:
  struct Class {
    ObjectTally tally;
    bool estimate = false;
  };

  struct Thread {
    records::ThreadIdentity identity;
    int64_t allocated_bytes = 0;
    std::map<const std::string*, std::pair<int64_t, int64_t>> classes;  // Counts and bytes, by keys of `classes_`.
  };

  struct Process {
    bool has_census = false;
    std::map<int64_t, Thread> threads;  // By serial.

    // For want of a census.
    ThreadActivity activity;
    std::map<int32_t, Thread> uncounted_threads;  // By tid.
    bool lost_counters = false;
  };

  void add_census(const records::Census& census, Process& process);
  void add_interval(const Interval& interval, Process& process);
  void list_threads();
  void take_out_fillers(int64_t excess);

  Allocations result_;
  std::map<std::string, Class> classes_;
  std::map<records::ProcessKey, Process> processes_;
  std::optional<int64_t> expected_bytes_;
  std::optional<int64_t> start_ns_;
  int64_t end_ns_ = 0;
  ProfileBuilder samples_{{.event = "alloc", .threads = {}, .include = {}, .exclude = {}}};
};

}  // namespace jvmscope::analysis
