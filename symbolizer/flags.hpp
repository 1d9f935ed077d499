// The JVM's boolean and numeric -XX flags, after ergonomics. Those that hold text are never read.
#pragma once

#include <map>
#include <optional>
#include <variant>

#include "symbolizer/vm_structs.hpp"

namespace jvmscope::symbolizer {

class Flags {
 public:
  using Value = std::variant<bool, int64_t, uint64_t, double>;

  static Result<Flags> read(const Memory& memory, const VmStructs& structs);

  const std::map<std::string, Value, std::less<>>& all() const { return values_; }

  /// A flag that this release does not have is not on.
  bool is_on(std::string_view name) const;
  std::optional<int64_t> integer(std::string_view name) const;

 private:
  std::map<std::string, Value, std::less<>> values_;
};

}  // namespace jvmscope::symbolizer
