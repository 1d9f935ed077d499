// A JVM under observation: its probes, its context on the kernel side, and the symbolizer's view of it. Each of these
// comes as soon as it can, since the JVM may still be starting.
#pragma once

#include <sys/stat.h>

#include <atomic>

#include "userspace/capture/kernel_side.hpp"
#include "userspace/capture/pause_decoder.hpp"
#include "userspace/capture/probes.hpp"
#include "userspace/records/process.pb.h"

namespace jvmscope::capture {

class JvmTarget {
 public:
  static Result<std::unique_ptr<JvmTarget>> create(KernelSide& kernel, Pid pid);

  JvmTarget(const JvmTarget&) = delete;
  JvmTarget& operator=(const JvmTarget&) = delete;
  ~JvmTarget() { kernel_.release_jvm(index_); }

  /// Attaches the probes to a library that the process is about to load.
  void expect(const std::filesystem::path& libjvm);

  /// Gets as far as the JVM's start-up allows. True once it can be read.
  bool attach();

  /// Whether the process has started another program since it loaded libjvm.so. That is not read: it may be a set-uid
  /// one, and the process has told us where to look.
  bool was_replaced() const;

  JvmIndex index() const { return index_; }
  bool has_libjvm() const { return saw_libjvm_; }
  bool is_foreign() const { return libjvm_ && !pause_decoder_; }  // Its library is not HotSpot's.
  bool sees_thread_exits() const { return probes_ && points_.has(symbolizer::Moment::thread_exit); }
  const symbolizer::Memory& memory() const { return memory_; }
  const jvm_context& context() const { return kernel_.jvm(index_); }

  /// Once `hotspot` is not null.
  const symbolizer::Libjvm& libjvm() const { return *libjvm_; }

  /// Both are null until they can be had.
  const symbolizer::Hotspot* hotspot() const { return hotspot_ ? &*hotspot_ : nullptr; }
  PauseDecoder* pause_decoder() { return pause_decoder_ ? &*pause_decoder_ : nullptr; }

  /// A JVM without probes has its safepoints counted on the way of this thread.
  void set_vm_thread(uint64_t serial) { kernel_.jvm(index_).vm_thread_serial = serial; }

  /// If it is in a safepoint that began before the probes were attached: what that is waiting for.
  std::optional<std::string_view> unseen_safepoint() const;

  /// A probe cannot take a page fault, and a JVM that does not log never touches the names of its phases. This does.
  void map_constants() const;

  void describe(records::Jvm& jvm) const;
  void sample(records::ProcessSample& sample) const;

  /// Nothing during a safepoint, or if objects can move unseen. Otherwise none moves for as long as this is the same.
  std::optional<uint32_t> still_epoch() const;

 private:
  JvmTarget(KernelSide& kernel, Pid pid, JvmIndex index)
      : kernel_(kernel), pid_(pid), index_(index), memory_(pid, [this] { return !has_exited() && !was_replaced(); }) {}

  /// Whatever gets its pid next is not read, wherever we were held up meanwhile.
  bool has_exited() const { return std::atomic_ref(kernel_.jvm(index_).exited_pid) == number(pid_); }

  Result<> try_attach();
  void attach_probes(const symbolizer::ElfFile& libjvm);

  KernelSide& kernel_;
  Pid pid_;
  JvmIndex index_;
  symbolizer::ProcessMemory memory_;

  uint32_t execs_before_libjvm_ = 0;
  bool saw_libjvm_ = false;
  std::optional<symbolizer::Libjvm> libjvm_;
  std::optional<symbolizer::Hotspot> hotspot_;
  std::optional<PauseDecoder> pause_decoder_;
  std::string attach_problem_;

  std::optional<std::pair<dev_t, ino_t>> probed_file_;
  symbolizer::ProbePoints points_;
  std::unique_ptr<Probes> probes_;
  std::string probe_problem_ = "this libjvm.so has neither USDT probes nor symbols, and no debug file was found";
  bool sees_pauses_ = false;
};

}  // namespace jvmscope::capture
