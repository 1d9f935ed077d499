// One walk over one snapshot, from the leaf to the root.
//
// A frame that has made a Java call is complete, and HotSpot's metadata says where its caller is. A frame that was
// interrupted can be half built. For that one each possible caller is tried, the likeliest first, and the first that
// leads all the way to the root is believed.
#pragma once

#include "symbolizer/stacks/unwinder.hpp"

namespace jvmscope::symbolizer {

class StackWalk {
 public:
  StackWalk(Unwinder& jvm, const Snapshot& snapshot, Detail detail, Stack& stack)
      : jvm_(jvm), snapshot_(snapshot), copy_(snapshot.stack), detail_(detail), stack_(stack) {}

  Ending run();

 private:
  using Use = CodeSites::Use;

  /// The outcome of an attempt. One that fails takes its frames back, and gives nothing.
  using Attempt = std::optional<Ending>;

  // stack_walk.cpp: complete frames.
  Ending from_top();
  Ending from_native(Cursor at, Use use);
  std::optional<Ending> leave_native(Cursor& at, Use use, Address limit);
  Cursor resolve(Cursor anchor) const;
  Ending from_complete(Cursor at);
  std::optional<Ending> leave_entry(Cursor& at, Address anchor_slot);
  std::optional<Ending> leave_continuation(Cursor& at);
  bool add_chunk(const StackCopy& chunk);
  bool add_interpreted(const StackCopy& copy, Cursor at, Address bytecode);
  const CodeSite* find_return_site(const StackCopy& copy, Cursor at);
  void add(const CodeSite& site, Cursor at);
  Ending out_of_frames(Address slot) const;

  // interrupted_frames.cpp
  Attempt from_interrupted(Cursor at, Use use);
  Attempt from_interpreter(Cursor at);
  Attempt from_method_entry(Cursor at);
  Attempt from_compiled(const CodeSite& site, Cursor at);
  Attempt from_stub(const CodeSite& site, Cursor at, Use use);
  Attempt try_caller(Cursor caller, bool complete = true);
  bool can_be_returned_to(Address pc);

  template <class Walk>
  Attempt attempt(const Walk& walk) {
    const size_t frames = stack_.frames.size();
    const size_t activations = stack_.activations.size();
    const size_t blobs = jvm_.passed_.size();
    const Attempt ending = ++attempts_ <= max_attempts ? walk() : Attempt();
    if (ending && ending != Ending::broken) return ending;
    if (stack_.frames.size() > furthest_.size() && furthest_.size() <= 1) furthest_ = stack_.frames;
    stack_.frames.resize(frames);
    stack_.activations.resize(activations);
    jvm_.passed_.resize(blobs);
    return std::nullopt;
  }

  /// The caller of a frame that ends at `sp`, with the return address and the caller's fp just below.
  Cursor caller_at(Address sp) const { return {sp, copy_.word(sp - word_size), copy_.word(sp - 2 * word_size)}; }

  static constexpr int max_attempts = 64;

  Unwinder& jvm_;
  const Snapshot& snapshot_;
  const StackCopy& copy_;
  Detail detail_;
  Stack& stack_;
  int attempts_ = 0;
  bool used_chunks_ = false;
  std::vector<FrameId> furthest_;  // What the likeliest attempt found, in case none succeeds.
};

}  // namespace jvmscope::symbolizer
