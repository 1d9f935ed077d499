#include "userspace/analysis/generated_names.hpp"

#include <algorithm>
#include <array>

namespace jvmscope::analysis {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::string_view hexadecimal = "0123456789abcdef_";
constexpr std::string_view random = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";

/// What follows `marker` varies, for as long as it is made of `alphabet`.
struct Generator {
  std::string_view marker;
  std::string_view alphabet;
};

constexpr std::array generators{
    Generator{"$Proxy", digits},
    Generator{"jdk.proxy", digits},
    Generator{"jdk.MHProxy", digits},
    Generator{".GeneratedMethodAccessor", digits},
    Generator{".GeneratedConstructorAccessor", digits},
    Generator{".GeneratedSerializationConstructorAccessor", digits},
    Generator{".LambdaForm$MH", digits},
    Generator{".LambdaForm$DMH", digits},
    Generator{"CGLIB$$", hexadecimal},
    Generator{"ByGuice$$", hexadecimal},
    Generator{"_$$_jvst", hexadecimal},
    Generator{"_$$_javassist_", digits},
    Generator{"$ByteBuddy$", random},
    Generator{"$HibernateProxy$", random},
    Generator{"$HibernateBasicProxy$", random},
    Generator{"$MockitoMock$", random},
    Generator{"$auxiliary$", random},
};

}  // namespace

std::string stable_name(std::string_view name) {
  std::string stable(name);
  for (const auto& [marker, alphabet] : generators) {
    const size_t found = stable.find(marker);
    if (found == std::string::npos) continue;
    const size_t start = found + marker.size();
    const size_t end = std::min(stable.find_first_not_of(alphabet, start), stable.size());
    // In the middle of a word it is somebody's own name.
    if (end == stable.size() || std::string_view(".$[").find(stable[end]) != std::string_view::npos)
      stable.erase(start, end - start);
  }
  return stable;
}

}  // namespace jvmscope::analysis
