// What each of HotSpot's threads is for. Its C++ classes leave no trace in a stripped build, so this goes by name.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace jvmscope::symbolizer {

enum class ThreadKind { native, java, gc, compiler, vm };

/// For a thread that has a java.lang.Thread.
ThreadKind kind_of_java_thread(std::string_view name);

/// Whether the kernel's 15 bytes are those that a thread of this Java name gets when it starts or renames itself.
bool agrees_with_kernel(std::string_view java_name, std::string_view kernel_name);

struct InternalThread {
  std::string name;
  ThreadKind kind;
};

/// For a thread that the JVM knows and that has no java.lang.Thread, from the kernel's 15 bytes of its name and what
/// Threads::native_name read. Nothing if it looks like none of HotSpot's own: a Java thread that is starting, say.
std::optional<InternalThread> identify_internal_thread(std::string_view kernel_name, std::string_view native_name);

}  // namespace jvmscope::symbolizer
