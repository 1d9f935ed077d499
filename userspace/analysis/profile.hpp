// Adds samples up by thread and stack.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include "userspace/records/source.hpp"

namespace jvmscope::analysis {

/// Whether `text` is `pattern`, in which * stands for anything.
bool matches_pattern(std::string_view pattern, std::string_view text);

struct ProfileQuery {
  enum class During { always, gc, reach };

  std::string event = "cpu";  // Or "wall", "offcpu", "lock", "alloc", or the name of a counter.
  During during = During::always;

  bool only_java = false;

  // Patterns. A frame's may have slashes for its dots.
  std::vector<std::string> threads;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
};

struct Profile {
  enum class Unit { nanoseconds, bytes, events };

  struct Row {
    uint32_t thread;
    uint32_t stack;
    std::optional<uint32_t> owner;
    int64_t count = 0;
    int64_t weight = 0;
  };

  std::string event;
  Unit unit = Unit::nanoseconds;
  int64_t interval = 0;
  bool counts_objects = false;
  int64_t start_ns = 0;
  int64_t end_ns = 0;

  std::vector<records::Frame> frames;
  std::vector<std::vector<uint32_t>> stacks;  // The leaf first.
  std::vector<records::ThreadIdentity> threads;
  std::vector<Row> rows;      // The heaviest first.
  std::vector<Row> wake_ups;  // Each counts bursts, and weighs the threads in them.

  /// Samples whose stacks were in a damaged part of a recording.
  int64_t unresolved = 0;

  /// The events of which the source has samples.
  std::set<std::string> available;
};

Profile::Unit unit_of(std::string_view event);

class ProfileBuilder {
 public:
  explicit ProfileBuilder(ProfileQuery query);

  void add(const records::Record& record);
  Profile finish();

  /// If set, it gets each sample of every event, whatever the query, with its age and the profile so far.
  std::function<void(const std::string& event, int64_t age_ns, const Profile&, const Profile::Row&)> on_sample;

 private:
  using Key = std::tuple<uint32_t, uint32_t, std::optional<uint32_t>>;

  /// From the numbers in a process's records to those in the profile.
  struct Dictionary {
    int64_t generation = 0;
    std::vector<uint32_t> frames;
    std::vector<uint32_t> stacks;
    std::vector<uint32_t> threads;
  };

  struct Process {
    Dictionary dictionary;

    // A sample can come before the record of the pause that it lies in, or after.
    std::map<int64_t, int64_t> collections;  // From their ends to their starts.
    std::vector<std::pair<int64_t, Profile::Row>> undecided;
  };

  static std::optional<Profile::Row> resolve(const records::Sample& sample, const records::Samples& samples,
                                             const Dictionary& dictionary);
  void learn(const records::StackDictionary& news, Dictionary& dictionary);
  void add_samples(const records::Record& record, Process& process);
  void decide(Process& process, int64_t known_until_ns);
  std::vector<Profile::Row> select(const std::map<Key, Profile::Row>& rows) const;

  ProfileQuery query_;
  Profile profile_;
  std::map<records::ProcessKey, Process> processes_;
  std::unordered_map<std::string, uint32_t> frame_numbers_;
  std::unordered_map<std::string, uint32_t> stack_numbers_;
  std::unordered_map<std::string, uint32_t> thread_numbers_;
  std::map<Key, Profile::Row> rows_;
  std::map<Key, Profile::Row> wake_ups_;
};

}  // namespace jvmscope::analysis
