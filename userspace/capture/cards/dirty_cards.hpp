// Counts the dirty cards in a part of a running JVM's card table.
#pragma once

#include "symbolizer/heap_spaces.hpp"

namespace jvmscope::capture {

struct DirtyCards {
  int64_t all = 0;
  int64_t at_stripe_edges = 0;

  /// Parallel deals the table out in stripes, and its older scan never cleans the cards at their edges. This is how
  /// many more are dirty there than chance would have it.
  int64_t stale() const;
};

/// Nothing if the table is too large or cannot be read, or as soon as `interrupted` says so.
std::optional<DirtyCards> count_dirty_cards(const symbolizer::Memory& memory, symbolizer::AddressRange cards,
                                            const std::function<bool()>& interrupted);

}  // namespace jvmscope::capture
