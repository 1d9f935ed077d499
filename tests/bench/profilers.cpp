#include "tests/bench/profilers.hpp"

#include "tests/bench/bench.hpp"
#include "tests/support/jdk.hpp"

namespace jvmscope::bench {
namespace {

using namespace tests;

Profiler started_and_stopped(const Arguments& start, const Arguments& stop) {
  return [start, stop](const auto& measure) {
    succeeded(run(start));
    measure(std::nullopt);
    succeeded(run(stop));
  };
}

}  // namespace

Profiler ours(const Child& jvm, const Arguments& words) {
  return [&jvm, words](const auto& measure) {
    Child watcher(Arguments{"sh", "-c", "exec \"$@\" 2>&1", "sh"} + jvmscope(words + Arguments{jvm.pid_text()}));
    watcher.await_out("JVM");
    measure(watcher.pid());
    const std::string said = succeeded(watcher.interrupt()).out;
    if (said.find("lost") != std::string::npos) throw std::runtime_error("something was lost: " + said);
  };
}

std::optional<Profiler> async_profiler(const Child& jvm, const Arguments& options) {
  const char* asprof = std::getenv("ASPROF");
  if (asprof == nullptr) {
    std::puts("  ASPROF is not set, so async-profiler is left out");
    return std::nullopt;
  }
  return started_and_stopped(Arguments{asprof, "start"} + options + Arguments{jvm.pid_text()},
                             {asprof, "stop", "-o", "flat=1", jvm.pid_text()});
}

Profiler flight_recorder(const Child& jvm, const std::string& settings) {
  const Arguments jcmd{default_jdk.home() / "bin/jcmd", jvm.pid_text()};
  return started_and_stopped(jcmd + Arguments{"JFR.start", "name=bench", "settings=" + settings},
                             jcmd + Arguments{"JFR.stop", "name=bench"});
}

double share_of_cpu(std::optional<Pid> profiler, const std::function<void()>& work) {
  const auto used = [&] { return profiler ? cpu_seconds(*profiler) : 0; };
  const double before = used();
  const double seconds = seconds_taken(work);
  return (used() - before) / seconds;
}

}  // namespace jvmscope::bench
