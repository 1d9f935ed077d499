#include "userspace/capture/cards/dirty_cards.hpp"

#include <algorithm>

#include "userspace/host/memory/sweeps.hpp"

namespace jvmscope::capture {
namespace {

constexpr uint64_t largest_table = uint64_t{8} << 30;

// A stripe ends where the object that crosses its boundary does, which unless that is large is on one of the first
// cards of the next.
constexpr int64_t stripe_cards = 128;
constexpr int64_t edge_cards = 2;

}  // namespace

int64_t DirtyCards::stale() const {
  const int64_t by_chance = (all - at_stripe_edges) * edge_cards / (stripe_cards - edge_cards);
  return std::max<int64_t>(at_stripe_edges - by_chance, 0);
}

std::optional<DirtyCards> count_dirty_cards(const symbolizer::Memory& memory, symbolizer::AddressRange cards,
                                            const std::function<bool()>& interrupted) {
  if (static_cast<uint64_t>(cards.size()) > largest_table) return std::nullopt;
  std::vector<uint8_t> buffer(128 << 10);
  DirtyCards count;
  for (symbolizer::Address at = cards.start; at < cards.end; at = at + buffer.size()) {
    const std::span part = std::span(buffer).first(std::min<size_t>(buffer.size(), cards.end - at));
    if (!memory.read_bytes(at, std::as_writable_bytes(part)) || interrupted()) return std::nullopt;
    const auto dirty = static_cast<int64_t>(host::vector_loops().front().sweep(part));
    count.all += dirty;
    for (size_t stripe = 0; dirty > 0 && stripe + edge_cards <= part.size(); stripe += stripe_cards)
      count.at_stripe_edges += edge_cards - std::ranges::count(part.subspan(stripe, edge_cards), host::clean_card);
  }
  return count;
}

}  // namespace jvmscope::capture
