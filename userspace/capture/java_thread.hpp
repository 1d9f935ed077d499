// The JVM's side of one kernel thread: its name, its kind and what it has allocated.
#pragma once

#include <optional>

#include "bpf/abi/events.h"
#include "symbolizer/thread_kind.hpp"
#include "symbolizer/threads.hpp"
#include "userspace/records/threads.pb.h"

namespace jvmscope::capture {

records::ThreadKind to_record(symbolizer::ThreadKind kind);

class JavaThread {
 public:
  /// Reads the thread anew. `threads` is null if the process is not a JVM that can be read. What cannot be read now,
  /// because a collector is moving it or the thread is leaving, stays as it was. No object moves while `epoch` stays
  /// the same.
  void refresh(const thread_slot& slot, const symbolizer::Threads* threads, std::optional<uint32_t> epoch);

  /// Names a thread that can no longer be read, unless it has a name.
  void name_from_afar(const thread_slot& slot, bool in_jvm);

  void leave_jvm(const java_exit_event& event);

  /// The thread is gone. Unless it was seen to leave the JVM, what it allocated last is not known.
  void exit(const thread_slot& slot, bool in_jvm);

  /// A thread that left the JVM keeps its name until this is called, so that its work goes under that name.
  void reported() { keeps_name_ = false; }

  const std::string& name() const { return name_; }
  records::ThreadKind kind() const { return kind_; }
  bool lacks_java_name() const { return kind_ == records::JAVA && !has_java_name_; }
  bool has_object() const { return has_object_; }
  const std::optional<symbolizer::VirtualThread>& mounted() const { return mounted_; }

  /// Since the thread was first followed.
  std::optional<int64_t> allocated_bytes() const;

 private:
  void read_name(const thread_slot& slot, const symbolizer::Threads& threads, symbolizer::Address object,
                 std::optional<uint32_t> epoch);
  void set_java_name(std::string name);
  void name_from_kernel(const thread_slot& slot, std::string_view native_name, bool known_to_jvm);

  std::string name_;
  records::ThreadKind kind_ = records::NATIVE;
  bool has_java_name_ = false;
  std::optional<std::pair<symbolizer::Address, uint32_t>> name_source_;  // The String that `name_` is, and its epoch.
  bool has_object_ = false;
  bool keeps_name_ = false;
  std::optional<symbolizer::VirtualThread> mounted_;

  // A thread can leave the JVM and join it again with a new counter, as `main` does to become DestroyJavaVM.
  symbolizer::Address thread_;
  std::optional<int64_t> baseline_bytes_;
  int64_t earlier_bytes_ = 0;
  int64_t current_bytes_ = 0;
  bool left_ = false;
  bool killed_ = false;
  bool lost_count_ = false;
};

}  // namespace jvmscope::capture
