#include "userspace/analysis/pool_labels.hpp"

#include <array>
#include <cctype>

#include "userspace/analysis/thread_pools.hpp"
#include "userspace/base/text.hpp"

namespace jvmscope::analysis {
namespace {

/// Stars each word that has a digit in it, which covers counters, hashes and the parts of most UUIDs.
std::string without_numbers(std::string_view name) {
  std::string starred;
  while (!name.empty()) {
    const auto* end = std::ranges::find_if_not(name, [](unsigned char c) { return std::isalnum(c) != 0; });
    const std::string_view word = name.substr(0, std::max<size_t>(end - name.begin(), 1));
    starred += word.find_first_of("0123456789") == std::string_view::npos ? word : "*";
    name.remove_prefix(word.size());
  }
  return starred;
}

}  // namespace

size_t PoolLabels::index_of(const records::ThreadIdentity& thread) {
  if (thread.kind() != records::JAVA) {
    constexpr std::array names{"(native threads)", "", "(GC threads)", "(compiler threads)", "(VM threads)"};
    const records::ThreadKind kind = records::ThreadKind_IsValid(thread.kind()) ? thread.kind() : records::NATIVE;
    return find_or_add(names[kind], kind);
  }
  std::string name = pool_of(thread.name());
  if (name.size() > max_name_bytes) name = valid_utf8(name.substr(0, max_name_bytes));
  if (name.empty()) name = "(unnamed threads)";
  const auto is_new = [&] { return !indexes_.contains({records::JAVA, name}); };
  if (java_pools_ >= max_java_pools / 2 && is_new()) name = without_numbers(name);
  if (java_pools_ >= max_java_pools - 1 && is_new()) name = "(other threads)";
  return find_or_add(std::move(name), records::JAVA);
}

size_t PoolLabels::find_or_add(std::string name, records::ThreadKind kind) {
  const auto [known, is_new] = indexes_.try_emplace({kind, name}, labels_.size());
  if (is_new) labels_.push_back({std::move(name), kind});
  if (is_new && kind == records::JAVA) ++java_pools_;
  return known->second;
}

}  // namespace jvmscope::analysis
