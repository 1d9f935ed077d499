// Reads the JVM's threads. A `thread` here is the address of HotSpot's Thread, which for a Java thread is a JavaThread.
#pragma once

#include <optional>

#include "symbolizer/objects.hpp"

namespace jvmscope::symbolizer {

struct ThreadLayout {
  uint32_t current;  // Where a thread keeps its Thread, from its thread pointer (pthread_self).

  // In Thread and JavaThread.
  uint32_t object;
  uint32_t mounted;      // 0 before there were virtual threads.
  bool through_handles;  // Those two point to slots that hold the object, and not to the object itself.
  uint32_t state;
  uint32_t last_java_sp;
  uint32_t pending_monitor;
  uint32_t waiting_monitor;
  uint32_t allocated_bytes;
  uint32_t tlab_start;
  uint32_t tlab_top;
  uint32_t native_name;
  int32_t blocked_state;  // The values of `state` in which a thread is no obstacle to a safepoint.
  int32_t native_state;

  // In java.lang.Thread.
  uint32_t java_thread;  // eetop
  uint32_t name;
  uint32_t id;
  uint32_t park_blocker;
  uint32_t holder;  // 0 if the status is in the object itself.
  uint32_t status;
};

struct VirtualThread {
  int64_t id;
  std::string name;

  bool operator==(const VirtualThread&) const = default;
};

class Threads {
 public:
  /// Fails until the JVM has made the object of its first thread. `memory` and `structs` must outlive the result.
  static Result<Threads> create(const Memory& memory, const VmStructs& structs, const Classes& classes,
                                const Objects& objects);

  const ThreadLayout& layout() const { return layout_; }

  /// The Java threads. The list changes while it is read, so an entry may be stale.
  Result<std::vector<Address>> list(size_t limit = max_threads) const;

  /// The Thread of whichever thread has this thread pointer. Null for a thread that the JVM does not know.
  Result<Address> at_thread_pointer(Address thread_pointer) const;

  /// The java.lang.Thread. Fails if `thread` is not a Java thread, or is starting or exiting.
  Result<Address> object(Address thread) const;

  Result<std::string> name(Address object) const;
  Result<Address> name_string(Address object) const;

  /// Otherwise `name` may have read another String, and needs `agrees_with_kernel` to vouch for it.
  bool name_is_current(Address object, std::string_view name_read) const;

  /// What HotSpot calls one of its own threads. For a thread without such a name this is any string or an error.
  Result<std::string> native_name(Address thread) const;

  /// The count that ThreadMXBean gives: retired TLABs and large objects, plus what is used of the current TLAB.
  Result<int64_t> allocated_bytes(Address thread) const;

  Result<std::optional<VirtualThread>> mounted(Address thread, Address carrier_object) const;

 private:
  static constexpr size_t max_threads = 1 << 17;

  Threads(const Memory& memory, const VmStructs& structs, const Objects& objects)
      : memory_(&memory), structs_(&structs), objects_(objects) {}

  Result<> find_native_layout();
  Result<> find_java_layout(const Classes& classes);
  Result<uint32_t> find_current_offset(Address thread) const;
  Result<Address> object_at(Address member) const;

  const Memory* memory_;
  const VmStructs* structs_;
  Objects objects_;
  ThreadLayout layout_{};
};

}  // namespace jvmscope::symbolizer
