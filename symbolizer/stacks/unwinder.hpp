// Turns the snapshots of one JVM's threads into frames. Every view's stacks come from here.
#pragma once

#include "symbolizer/stacks/code_sites.hpp"
#include "symbolizer/stacks/native_code.hpp"

namespace jvmscope::symbolizer {

inline constexpr size_t max_frames = 2048;

enum class Ending {
  root,
  cut,     // The stack is deeper than `max_frames`, or than its copy.
  broken,  // A frame made no sense, or its code may have been replaced since.
};

/// Where a Java frame lies on the stack, for finding the monitors that it holds.
struct Activation {
  size_t frame;  // Its index in the stack.
  Cursor cursor;
  Address monitors;   // Where those of a compiled frame are encoded. Null for an interpreted frame.
  Address constants;  // The objects that its code refers to.
};

struct Stack {
  std::vector<FrameId> frames;  // The leaf first. Unless the root was reached, the last is a marker.
  Ending ending = Ending::broken;
  std::vector<Activation> activations;
};

struct Detail {
  bool native = true;  // Stubs and native functions, as well as Java methods.
  bool activations = false;
};

/// Where a mounted virtual thread keeps the frames that it has not needed since it was mounted.
struct ContinuationLayout {
  uint32_t continuation;  // In the carrier's java.lang.Thread. 0 if there are no virtual threads.
  uint32_t tail;          // In Continuation.
  uint32_t parent;        // In StackChunk, whose next three count words from `stack`.
  uint32_t size;
  uint32_t sp;
  uint32_t bottom;
  bool bottom_from_end;  // In JDK 21 that field is the size of the arguments below the bottom.
  uint32_t stack;
};

class Unwinder {
 public:
  /// The arguments must outlive the result. Snapshots from before this call cannot be unwound.
  static Result<std::unique_ptr<Unwinder>> create(Pid pid, const Memory& memory, const Libjvm& libjvm,
                                                  const Hotspot& jvm);

  /// Reuses the storage of `stack`.
  void unwind(const Snapshot& snapshot, Detail detail, Stack& stack);

  /// Call this several times a second while samples are being taken.
  void keep_up() { reclamation_.poll(); }
  Clock::time_point polled() const { return reclamation_.polled(); }

  /// A class that was alive at this time or later is still there.
  Clock::time_point classes_kept_since() const { return reclamation_.methods_kept_since(); }

  size_t cached_bytes() const { return frames_.bytes() + methods_->bytes() + sites_->bytes(); }

  /// Empties the caches, and returns the table that every FrameId so far refers to.
  FrameTable forget();

  FrameTable& frames() { return frames_; }
  const ContinuationLayout& continuations() const { return continuations_; }

  /// In bytes below an interpreted frame's fp. The locals are in the slot above, and the last monitor in that below.
  uint64_t bytecode_slot() const { return bytecode_slot_; }
  bool excludes_zero() const { return methods_->excludes_zero(); }

 private:
  friend class StackWalk;

  Unwinder(Pid pid, const Memory& memory, const Libjvm& libjvm, const Hotspot& jvm, CodeCache cache)
      : reclamation_(memory, libjvm, jvm), cache_(std::move(cache)), native_(pid, memory, frames_) {}

  FrameTable frames_;
  Reclamation reclamation_;
  CodeCache cache_;
  NativeCode native_;
  std::optional<Methods> methods_;
  std::optional<CodeSites> sites_;
  std::vector<KnownBlob*> passed_;  // By the current walk, the leaf first.
  ContinuationLayout continuations_{};
  uint64_t bytecode_slot_ = 0;
  uint32_t wrapper_anchor_ = 0;
};

}  // namespace jvmscope::symbolizer
