#include "symbolizer/thread_kind.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <span>

namespace jvmscope::symbolizer {
namespace {

constexpr std::array compiler_threads{"C[12] CompilerThread[0-9]*", "JVMCI* CompilerThread[0-9]*", "Sweeper thread"};

// These have a java.lang.Thread, and idle inside the JVM.
constexpr std::array service_threads{
    "Attach Listener",          "DestroyJavaVM",           "JFR Recorder Thread",
    "Monitor Deflation Thread", "Reference Handler",       "Notification Thread",
    "Service Thread",           "Signal Dispatcher",       "StringDedupThread",
    "Surrogate Locker Thread*", "VirtualThread-unblocker",
};

constexpr std::array gc_threads{
    "GC Thread#*", "GC task thread#*",       "ParGC Thread#*",   "Gang worker#*", "G1 *",
    "CMS *",       "Concurrent Mark-Sweep*", "[XZ]Worker*",      "[XZ]Driver*",   "[XZ]Director",
    "[XZ]Stat",    "[XZ]Unmapper",           "[XZ]Uncommitter*", "Shenandoah *",
};

constexpr std::array vm_threads{
    "VM Thread",       "VM Periodic Task Thread",
    "RuntimeWorker#*", "Safepoint Cleanup*",
    "AsyncLog Thread", "StrDedup*",
    "StringDedup*",    "JFR *",
    "ArchiveWorker*",
};

bool matches(std::span<const char* const> patterns, std::string_view name) {
  const std::string terminated(name);
  return std::ranges::any_of(patterns,
                             [&](const char* pattern) { return fnmatch(pattern, terminated.c_str(), 0) == 0; });
}

}  // namespace

ThreadKind kind_of_java_thread(std::string_view name) {
  if (matches(compiler_threads, name)) return ThreadKind::compiler;
  return matches(service_threads, name) ? ThreadKind::vm : ThreadKind::java;
}

bool agrees_with_kernel(std::string_view java_name, std::string_view kernel_name) {
  // These are threads that the JVM did not start, and so does not name.
  return java_name.substr(0, 15) == kernel_name || java_name == "main" || java_name == "DestroyJavaVM";
}

std::optional<InternalThread> identify_internal_thread(std::string_view kernel_name, std::string_view native_name) {
  // The periodic task thread is no NamedThread, and JDK 8 gives the kernel shorter names than it keeps itself.
  constexpr std::string_view periodic = "VM Periodic Task Thread";
  constexpr size_t kernel_limit = 15;
  if (kernel_name == periodic.substr(0, kernel_limit)) native_name = periodic;
  const auto candidates = native_name.starts_with(kernel_name) ? std::array{native_name, kernel_name}
                                                               : std::array{kernel_name, native_name};
  for (const std::string_view name : candidates) {
    if (matches(gc_threads, name)) return InternalThread{std::string(name), ThreadKind::gc};
    if (matches(vm_threads, name)) return InternalThread{std::string(name), ThreadKind::vm};
  }
  return std::nullopt;
}

}  // namespace jvmscope::symbolizer
