// The names of Java classes, which a running JVM and a heap dump spell alike.
#pragma once

#include <string>
#include <string_view>

namespace jvmscope {

/// A class as source code spells it, from the JVM's "java/util/Map$Entry" or "[[I". The parts of a lambda's or hidden
/// class's name that differ from run to run are left out.
std::string source_class_name(std::string_view internal_name);

}  // namespace jvmscope
