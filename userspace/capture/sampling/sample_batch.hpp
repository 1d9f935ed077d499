// Collects one JVM's samples into records. A frame, a stack or a thread is spelled out once, and then has a number.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>

#include "symbolizer/stacks/frames.hpp"
#include "userspace/records/record.pb.h"

namespace jvmscope::capture {

records::Frame to_record(const symbolizer::Frame& frame);

/// Who did what, and where.
struct Observation {
  records::ThreadIdentity thread;
  std::vector<symbolizer::FrameId> frames;
  records::Sample::Phase phase = records::Sample::RUNNING;
  std::optional<std::string> owner;
};

class SampleBatch {
 public:
  using Emit = std::function<void(records::Record&)>;

  /// `frames` must outlive this.
  explicit SampleBatch(const symbolizer::FrameTable& frames) : frames_(frames) {}

  /// The record that holds the samples of an event, for saying more about them.
  records::Samples& samples(records::Samples::Event event) { return *records_[event].mutable_samples(); }

  void add(records::Samples::Event event, const Observation& seen, int64_t time_ns, int64_t count, int64_t weight);

  /// Emits what was added, as records of the time `now_ns`.
  void flush(int64_t now_ns, const Emit& emit);

  /// Whether the dictionary has lasted a minute, or has grown large.
  bool is_stale(int64_t now_ns) const;

  /// Starts a new dictionary. Nothing may have been added since `flush`.
  void restart(int64_t now_ns);

 private:
  uint32_t number_of(std::span<const symbolizer::FrameId> stack);
  uint32_t number_of(const records::ThreadIdentity& thread);

  const symbolizer::FrameTable& frames_;
  std::map<records::Samples::Event, records::Record> records_;
  records::StackDictionary news_;

  int64_t generation_ = 0;
  int64_t generation_began_ns_ = 0;
  size_t key_bytes_ = 0;
  std::unordered_map<symbolizer::FrameId, uint32_t> frame_numbers_;
  std::unordered_map<std::string, uint32_t> stack_numbers_;  // By the bytes of their frames' ids.
  std::unordered_map<std::string, uint32_t> thread_numbers_;
  std::string key_;
};

}  // namespace jvmscope::capture
