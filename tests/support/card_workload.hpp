// The CardScan workload, with an old space that is full and stays so.
#pragma once

#include "tests/support/jdk.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {

class CardWorkload : public Child {
 public:
  /// `collector` is as in its flag: "Serial", "ConcMarkSweep". Returns once the old space is filled.
  CardWorkload(const Jdk& jdk, const std::string& collector, int old_megabytes, const Arguments& flags = {});

  /// What `cards` prints as the workload obeys one line.
  std::string watch(const std::string& order, const Arguments& options = {});

  /// The `card_summary` of that.
  Json summarise(const std::string& order) { return objects_of("card_summary", watch(order)).at(0); }

  /// By its MXBean, after the last order.
  double old_bytes() const { return old_bytes_; }

 private:
  double old_bytes_ = 0;
};

}  // namespace jvmscope::tests
