// A JVM that is read without the kernel side, which would otherwise say when it exits or starts another program. Its
// pid may then be another process's, or lead to a set-uid program that would be read at places of the JVM's choosing.
#pragma once

#include "symbolizer/libjvm.hpp"

namespace jvmscope::host {

class JvmProcess {
 public:
  static Result<JvmProcess> open(Pid pid);

  Pid pid() const { return pid_; }
  const symbolizer::Libjvm& libjvm() const { return libjvm_; }

  /// Whatever comes of reading this must pass through `vouch_for` before it is shown.
  const symbolizer::Memory& memory() const { return memory_; }

  /// Returns the outcome if the pid has been this very JVM's all along. Otherwise it is dropped, even if it is an
  /// error, since those quote what was read.
  template <class T>
  Result<T> vouch_for(Result<T> outcome) const {
    TRY(check_is_same());
    return outcome;
  }

 private:
  JvmProcess(Pid pid, std::vector<Descriptor> witnesses, symbolizer::Libjvm libjvm)
      : pid_(pid), witnesses_(std::move(witnesses)), libjvm_(std::move(libjvm)), memory_(pid) {}

  Result<> check_is_same() const;

  Pid pid_;
  std::vector<Descriptor> witnesses_;
  symbolizer::Libjvm libjvm_;
  symbolizer::ProcessMemory memory_;
};

}  // namespace jvmscope::host
