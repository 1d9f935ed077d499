// Which lock a thread is waiting for, who has it, and which monitors a frame holds.
#pragma once

#include "symbolizer/stacks/unwinder.hpp"

namespace jvmscope::symbolizer {

struct LockLayout {
  uint32_t monitor_object;  // In ObjectMonitor.
  bool through_handle;
  uint32_t monitor_owner;
  uint32_t lock_owner;  // In AbstractOwnableSynchronizer.
  uint32_t stack_base;  // In Thread.
  uint32_t stack_size;
  uint32_t owner_id;  // 0 until JDK 24, since when a monitor names its owner by that.
};

struct Blocker {
  enum class Kind { monitor, wait, park };

  Kind kind;
  Address id;  // The monitor, which unlike its object stays in place.
  Address object;
  Address owner;  // For LockOwners.
};

class Locks {
 public:
  /// The arguments must outlive the result.
  static Result<Locks> create(const Memory& memory, const Hotspot& jvm);

  const LockLayout& layout() const { return layout_; }

  /// Of a Java thread and its java.lang.Thread.
  Result<std::optional<Blocker>> blocker(Address thread, Address object) const;

  /// The objects whose monitors a frame holds or is entering, the latest first. One that the compiler has optimised
  /// away, or keeps where it cannot be found, is left out.
  std::vector<Address> held(const Activation& frame, const StackCopy& stack, const Unwinder& unwinder) const;

  Result<std::string> class_name(Address object) const;

 private:
  Locks(const Memory& memory, const Hotspot& jvm) : memory_(&memory), jvm_(&jvm) {}

  Result<> add_compiled(const Activation& frame, const StackCopy& stack, bool excludes_zero,
                        std::vector<Address>& objects) const;

  const Memory* memory_;
  const Hotspot* jvm_;
  LockLayout layout_{};
};

/// A lock names its owner by its JavaThread, by an address on its stack, or by an id.
class LockOwners {
 public:
  LockOwners() = default;
  LockOwners(const Memory& memory, const LockLayout& layout, std::span<const Address> threads);

  /// The JavaThread, or null.
  Address find(Address owner) const;

 private:
  struct Range {
    Address start;
    Address thread;
  };

  std::map<Address, Range> ranges_;  // By their last value.
};

}  // namespace jvmscope::symbolizer
