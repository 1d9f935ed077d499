// Classes that are generated at run time get a number or a random suffix, which differs from one run to the next.
#pragma once

#include <string>
#include <string_view>

namespace jvmscope::analysis {

/// A class or method as source code spells it, without such parts: "jdk.proxy2.$Proxy17" is "jdk.proxy.$Proxy".
std::string stable_name(std::string_view name);

}  // namespace jvmscope::analysis
