#include "tests/support/card_workload.hpp"

namespace jvmscope::tests {
namespace {

Arguments command(const Jdk& jdk, const std::string& collector, int old_megabytes, const Arguments& flags) {
  const int heap = old_megabytes * 9 / 8 + 256;
  const Arguments steady{"-XX:+Use" + collector + "GC",
                         fmt::format("-Xms{}m", heap),
                         fmt::format("-Xmx{}m", heap),
                         "-Xmn64m",
                         "-XX:MaxTenuringThreshold=1",
                         "-XX:+IgnoreUnrecognizedVMOptions",
                         "-XX:-UseAdaptiveSizePolicy",
                         "-XX:+UseCMSInitiatingOccupancyOnly",
                         "-XX:CMSInitiatingOccupancyFraction=100"};
  // With this weight, its pauses are its own work whatever else the machine is doing.
  return Arguments{"nice", "-n", "-20"} +
         jdk.java(steady + flags, {"CardScan", fmt::format("fill {}", old_megabytes), "pace 30"});
}

}  // namespace

CardWorkload::CardWorkload(const Jdk& jdk, const std::string& collector, int old_megabytes, const Arguments& flags)
    : Child(command(jdk, collector, old_megabytes, flags)) {
  await_out("ready\n");
}

std::string CardWorkload::watch(const std::string& order, const Arguments& options) {
  Watch cards("cards", *this, options);
  old_bytes_ = std::stod(ask(order));
  // The application runs on before the VM thread has passed the probe that ends a pause, but not before the next one.
  ask("dump 1");
  return cards.stop();
}

}  // namespace jvmscope::tests
