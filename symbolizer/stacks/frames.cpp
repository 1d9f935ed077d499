#include "symbolizer/stacks/frames.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <memory>

#include "userspace/base/text.hpp"

namespace jvmscope::symbolizer {
namespace {

// The demangler recurses, and its input comes from the target.
constexpr size_t max_mangled_length = 1024;

std::string_view element_name(std::string_view descriptor) {
  constexpr std::string_view letters = "ZBCSIJFD";
  constexpr std::array primitives{"boolean", "byte", "char", "short", "int", "long", "float", "double"};
  if (descriptor.starts_with('L') && descriptor.ends_with(';')) return descriptor.substr(1, descriptor.size() - 2);
  const size_t index = descriptor.size() == 1 ? letters.find(descriptor[0]) : std::string_view::npos;
  return index == std::string_view::npos ? descriptor : primitives.at(index);
}

}  // namespace

size_t FrameTable::Hash::operator()(const Frame& frame) const {
  return std::hash<std::string>()(frame.name) + static_cast<size_t>(frame.line) * 16 + static_cast<size_t>(frame.kind);
}

FrameId FrameTable::intern(Frame frame) {
  if (bytes_ > max_cache_bytes && !ids_.contains(frame)) frame = {FrameKind::marker, "[unnamed]"};
  const auto [entry, is_new] = ids_.try_emplace(std::move(frame), frames_.size());
  if (!is_new) return entry->second;
  frames_.push_back(&entry->first);
  bytes_ += sizeof *entry + entry->first.name.size() + entry->first.file.size();
  return entry->second;
}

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

std::string function_name(std::string_view symbol) {
  // What follows is a version, or marks a clone or the cold part of the same function.
  const std::string plain(symbol.substr(0, std::min(symbol.find_first_of(".@", 1), max_mangled_length)));
  const std::unique_ptr<char, decltype(&free)> demangled(
      plain.starts_with("_Z") ? abi::__cxa_demangle(plain.c_str(), nullptr, nullptr, nullptr) : nullptr, free);
  if (!demangled) return valid_utf8(plain);

  const std::string_view name = demangled.get();
  int depth = 0;
  for (size_t i = name.rfind(')') + 1; i-- > 0;) {
    if (name[i] == ')') ++depth;
    if (name[i] == '(' && --depth == 0) return valid_utf8(name.substr(0, i));
  }
  return valid_utf8(name);
}

}  // namespace jvmscope::symbolizer
