// A quantity in the JVM as a weighted sum of words at fixed addresses, such as the top of eden minus its bottom. Put
// this way, a BPF program can copy the words at the right moment without knowing what they mean.
#pragma once

#include <optional>
#include <vector>

#include "symbolizer/memory.hpp"

namespace jvmscope::symbolizer {

class Gauge {
 public:
  struct Term {
    Address address;
    int64_t weight;
    bool narrow;  // 32 bits and not 64.
  };

  /// A quantity that this JVM does not reveal. So is any sum that includes it.
  Gauge() = default;

  /// Unknown if `address` is null.
  static Gauge word(Address address, int64_t weight = 1) { return Gauge({address, weight, false}); }
  static Gauge narrow_word(Address address) { return Gauge({address, 1, true}); }

  explicit operator bool() const { return !terms_.empty(); }
  const std::vector<Term>& terms() const { return terms_; }

  Gauge operator+(const Gauge& other) const;
  Gauge operator-(const Gauge& other) const { return *this + other * -1; }
  Gauge operator*(int64_t factor) const;

  /// Nothing if a word cannot be read, or if words that were read at different moments make the sum negative.
  std::optional<int64_t> read(const Memory& memory) const;

 private:
  explicit Gauge(const Term& term) : terms_(term.address ? 1 : 0, term) {}

  std::vector<Term> terms_;
};

}  // namespace jvmscope::symbolizer
