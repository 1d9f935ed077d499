#include "userspace/base/class_name.hpp"

#include <algorithm>
#include <array>

#include "userspace/base/text.hpp"

namespace jvmscope {
namespace {

std::string_view element_name(std::string_view descriptor) {
  constexpr std::string_view letters = "ZBCSIJFD";
  constexpr std::array primitives{"boolean", "byte", "char", "short", "int", "long", "float", "double"};
  if (descriptor.starts_with('L') && descriptor.ends_with(';')) return descriptor.substr(1, descriptor.size() - 2);
  const size_t index = descriptor.size() == 1 ? letters.find(descriptor[0]) : std::string_view::npos;
  return index == std::string_view::npos ? descriptor : primitives.at(index);
}

}  // namespace

std::string source_class_name(std::string_view internal_name) {
  constexpr std::string_view lambda = "$$Lambda";
  const size_t dimensions = std::min(internal_name.find_first_not_of('['), internal_name.size());
  std::string_view element = dimensions == 0 ? internal_name : element_name(internal_name.substr(dimensions));

  element = element.substr(0, element.rfind("+0x"));
  if (const size_t found = element.rfind(lambda); found != std::string_view::npos) {
    const size_t end = found + lambda.size();
    if (element.find_first_not_of("$0123456789", end) == std::string_view::npos) element = element.substr(0, end);
  }

  std::string name = valid_utf8(element);
  std::ranges::replace(name, '/', '.');
  for (size_t i = 0; i < dimensions; ++i) name += "[]";
  return name;
}

}  // namespace jvmscope
