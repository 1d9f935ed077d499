// Samples for flame graphs: one tree of calls, and for each event, the weight that ended at each call, over time.
#pragma once

#include <functional>
#include <unordered_map>

#include "userspace/analysis/profile.hpp"
#include "userspace/analysis/time_slots.hpp"

namespace jvmscope::analysis {

class Flames {
 public:
  enum class Kind { threads, java, native, kernel, marker, klass, owner };

  struct Frame {
    std::string name;
    Kind kind;
  };

  /// A call comes after its caller. The first is the root, and its children are threads or pools.
  struct Call {
    uint32_t caller;
    uint32_t frame;
  };

  struct Event {
    Profile::Unit unit;
    TimeSlots<2> samples{1 << 20};  // By call: the weight and the count.
  };

  /// A row of `profile` whose threads are called `group`. The profile's frames and stacks may only grow between calls.
  void add(const std::string& event, int64_t time_ns, const Profile& profile, const Profile::Row& row,
           const std::string& group);

  /// Keeps a `share` of what it would of a JVM alone. The lightest calls that do not fit become "[small calls]".
  /// Below that, a stack keeps its last frame while there is room, so that a method keeps its own weight.
  void finish(double share);

  /// Leaves out the parts of generated names that differ from run to run.
  bool has_stable_names = false;

  std::vector<Frame> frames{{"all", Kind::marker}};
  std::vector<Call> calls{{0, 0}};
  std::map<std::string, Event> events;

 private:
  uint32_t frame_named(const std::string& name, Kind kind);
  uint32_t call_from(uint32_t caller, uint32_t frame);
  std::vector<double> importance() const;
  void prune(size_t max_calls, size_t max_name_bytes);

  std::unordered_map<std::string, uint32_t> frame_numbers_;
  std::vector<uint32_t> profile_frames_;                 // From the profile's numbers to ours.
  std::unordered_map<uint64_t, uint32_t> call_numbers_;  // By caller and frame.
  std::unordered_map<uint64_t, uint32_t> leaves_;        // By the group's call and the profile's stack.
};

/// All of a profile, at time 0 and by thread name or pool.
Flames flames_of(const Profile& profile, bool by_thread);

}  // namespace jvmscope::analysis
