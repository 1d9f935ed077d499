// The performance counters of a capture: it opens them on every CPU, and reads what each thread has been charged.
#pragma once

#include <map>

#include "bpf/abi/counters.h"
#include "userspace/capture/counters/memory_controllers.hpp"
#include "userspace/records/counts.hpp"
#include "userspace/records/process.pb.h"

struct jvmscope_bpf;

namespace jvmscope::capture {

records::CountList counts_of(std::span<const counter_reading> readings);

/// Opens an event on one CPU, to see whether it can be.
Result<> check_hardware_counters();

class CounterFeed {
 public:
  /// Takes the items of --counters. A counter that this machine lacks is no error: its description says why.
  static Result<std::unique_ptr<CounterFeed>> open(const std::vector<std::string>& items);

  /// The steps before and after the programs are loaded.
  void configure(jvmscope_bpf& skeleton) const;
  Result<> connect(const jvmscope_bpf& skeleton, std::span<thread_counters> totals);

  /// 0 if none could be opened.
  size_t size() const { return opened_any_ ? counters_.size() : 0; }

  void describe(records::Process& process) const;
  void sample(records::ProcessSample& sample) const;

  void on_exit(const counters_event& event);

  /// Nothing for a thread that has not run.
  records::CountList read(uint32_t slot, uint64_t serial, bool exited);

 private:
  Result<> open_everywhere(size_t counter);

  std::vector<records::Counter> counters_;
  std::vector<Descriptor> events_;  // As the kernel side's map has them.
  bool opened_any_ = false;
  MemoryControllers controllers_;
  std::span<thread_counters> totals_;
  std::map<uint64_t, records::CountList> exited_;  // By serial: their slots may have new tenants.
};

}  // namespace jvmscope::capture
