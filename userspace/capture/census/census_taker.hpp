// The thread that keeps up with the eden of every counted JVM. Eden can be reused within tens of milliseconds, which is
// too soon for the loop that unwinds stacks and writes output.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "userspace/base/ids.hpp"
#include "userspace/base/result.hpp"
#include "userspace/records/census.pb.h"

struct jvmscope_bpf;
struct ring_buffer;

namespace jvmscope::capture {

class JvmCensus;
class JvmTarget;
class KernelSide;
class Probes;

class CensusTaker {
 public:
  /// The census of one JVM, which ends when this is destroyed.
  class Count {
   public:
    Count(const Count&) = delete;
    Count& operator=(const Count&) = delete;
    ~Count();

    /// What was counted since the last call.
    records::Census take_record();

    /// Counts what has been allocated until now, and nothing after.
    records::Census finish();

   private:
    friend CensusTaker;
    Count(CensusTaker& taker, uint16_t index);

    CensusTaker& taker_;
    uint16_t index_;
    std::unique_ptr<JvmCensus> census_;
    std::unique_ptr<Probes> probes_;
  };

  /// Before the skeleton is loaded: leaves out what is not needed.
  static void select_programs(jvmscope_bpf& skeleton, bool wanted);

  /// The arguments must outlive the result.
  static Result<std::unique_ptr<CensusTaker>> start(KernelSide& kernel, jvmscope_bpf& skeleton);

  CensusTaker(const CensusTaker&) = delete;
  CensusTaker& operator=(const CensusTaker&) = delete;
  ~CensusTaker();

  /// The JVM must have been attached to, and outlive the result.
  Result<std::unique_ptr<Count>> count(Pid pid, const JvmTarget& jvm);

  /// From now on, JVMs are counted from their birth.
  void expect_launch() { launched_ = true; }

 private:
  CensusTaker(KernelSide& kernel, jvmscope_bpf& skeleton) : kernel_(kernel), skeleton_(skeleton) {}

  void run(const std::stop_token& stop);

  /// With the lock held. Returns how long the next can wait.
  Duration take_round();

  KernelSide& kernel_;
  jvmscope_bpf& skeleton_;
  ring_buffer* ring_ = nullptr;
  bool launched_ = false;
  size_t events_to_drain_ = 0;
  std::mutex mutex_;
  std::map<uint16_t, JvmCensus*> censuses_;
  std::jthread thread_;
};

}  // namespace jvmscope::capture
