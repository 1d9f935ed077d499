#include "symbolizer/stacks/frames.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <memory>

#include "userspace/base/text.hpp"

namespace jvmscope::symbolizer {
namespace {

// The demangler recurses, and its input comes from the target.
constexpr size_t max_mangled_length = 1024;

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
