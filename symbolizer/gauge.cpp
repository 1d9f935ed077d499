#include "symbolizer/gauge.hpp"

namespace jvmscope::symbolizer {

Gauge Gauge::operator+(const Gauge& other) const {
  if (!*this || !other) return {};
  Gauge sum = *this;
  sum.terms_.insert(sum.terms_.end(), other.terms_.begin(), other.terms_.end());
  return sum;
}

Gauge Gauge::operator*(int64_t factor) const {
  Gauge product = *this;
  for (Term& term : product.terms_) term.weight *= factor;
  return product;
}

std::optional<int64_t> Gauge::read(const Memory& memory) const {
  uint64_t sum = 0;  // Unsigned, since the target decides whether this overflows.
  for (const Term& term : terms_) {
    const auto word = memory.read<uint64_t>(term.address);
    if (!word) return std::nullopt;
    sum += (term.narrow ? static_cast<uint32_t>(*word) : *word) * static_cast<uint64_t>(term.weight);
  }
  const auto value = static_cast<int64_t>(sum);
  return terms_.empty() || value < 0 ? std::nullopt : std::optional(value);
}

}  // namespace jvmscope::symbolizer
